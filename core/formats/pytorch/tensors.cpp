#include "core/formats/pytorch/tensors.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/model/meaning.h"

namespace ckptscope {
namespace {

using Node = Pickle::Node;
using Kind = Pickle::Kind;

using DTypesByName = std::map<std::string_view, DType>;

const DTypesByName& StorageClasses() {
  static const DTypesByName kClasses = {{"Double", DType::kFloat64},
                                        {"Float", DType::kFloat32},
                                        {"Half", DType::kFloat16},
                                        {"BFloat16", DType::kBFloat16},
                                        {"Long", DType::kInt64},
                                        {"Int", DType::kInt32},
                                        {"Short", DType::kInt16},
                                        {"Char", DType::kInt8},
                                        {"Byte", DType::kUInt8},
                                        {"Bool", DType::kBool},
                                        {"ComplexFloat", DType::kComplex64},
                                        {"ComplexDouble", DType::kComplex128},
                                        {"QInt8", DType::kQInt8},
                                        {"QUInt8", DType::kQUInt8},
                                        {"QInt32", DType::kQInt32},
                                        {"Untyped", DType::kUInt8}};
  return kClasses;
}

const DTypesByName& NumpyCodes() {
  static const DTypesByName kCodes = {
      {"b1", DType::kBool},      {"i1", DType::kInt8},       {"i2", DType::kInt16},
      {"i4", DType::kInt32},     {"i8", DType::kInt64},      {"u1", DType::kUInt8},
      {"u2", DType::kUInt16},    {"u4", DType::kUInt32},     {"u8", DType::kUInt64},
      {"f2", DType::kFloat16},   {"f4", DType::kFloat32},    {"f8", DType::kFloat64},
      {"c8", DType::kComplex64}, {"c16", DType::kComplex128}};
  return kCodes;
}

std::string NameAmong(const DTypesByName& names, DType dtype) {
  const auto found = std::ranges::find(names, dtype, &DTypesByName::value_type::second);
  return found != names.end() ? std::string(found->first) : "";
}

DType DTypeOfStorageClass(std::string_view global) {
  constexpr std::string_view kEnding = "Storage";
  if (!global.starts_with("torch.") || !global.ends_with(kEnding)) return DType::kInvalid;
  global.remove_suffix(kEnding.size());
  const auto found = StorageClasses().find(global.substr(global.rfind('.') + 1));
  return found != StorageClasses().end() ? found->second : DType::kInvalid;
}

std::optional<PickledTensor> RebuildTensor(const Pickle& pickle, std::string_view function,
                                           const Node& arguments) {
  const auto argument = [&](size_t i) -> const Node& { return pickle.Item(arguments, i); };
  const std::optional<StorageId> storage = StorageIdOf(pickle, argument(0));
  std::optional<Shape> shape = SizesIn(pickle, argument(2));
  std::optional<Shape> strides = SizesIn(pickle, argument(3));
  if (!storage || !shape || !strides || shape->size() != strides->size() || !IsValidShape(*shape))
    return std::nullopt;
  const bool has_dtype = function.ends_with("_v3");
  const Node& flags = argument(has_dtype ? 7 : 6);
  constexpr int64_t kFarthest = int64_t{1} << 60;
  return PickledTensor{
      .dtype = has_dtype ? DTypeOfGlobal(argument(6).text) : storage->dtype,
      .array = {std::clamp(argument(1).number, -kFarthest, kFarthest) + storage->first,
                *std::move(shape), *std::move(strides)},
      .storage = storage->key,
      .is_conjugated = pickle.Field(flags, "conj").number != 0,
      .is_negated = pickle.Field(flags, "neg").number != 0};
}

std::optional<PickledTensor> RebuildArray(const Pickle& pickle, const Node& type, const Node& sizes,
                                          bool is_fortran, const Node& data) {
  const auto dtype = NumpyCodes().find(pickle.Argument(type, 0).text);
  std::optional<Shape> shape = SizesIn(pickle, sizes);
  if (dtype == NumpyCodes().end() || !shape || !IsValidShape(*shape)) return std::nullopt;
  if (is_fortran) std::ranges::reverse(*shape);
  PickledTensor tensor{.dtype = dtype->second, .array = StridedArray::RowMajor(*std::move(shape))};
  if (is_fortran) {
    std::ranges::reverse(tensor.array.shape);
    std::ranges::reverse(tensor.array.strides);
  }
  tensor.is_big_endian = pickle.Item(pickle[type.state], 1).text == ">";
  tensor.are_bytes_text = pickle.CalleeOf(data) == "_codecs.encode";
  tensor.bytes = data.kind == Kind::kCall ? &pickle.Argument(data, 0) : &data;
  return tensor;
}

}  // namespace

std::optional<StorageId> StorageIdOf(const Pickle& pickle, const Node& node) {
  if (node.kind != Kind::kPersistent || pickle.Argument(node, 0).text != "storage")
    return std::nullopt;
  const DType dtype = DTypeOfStorageClass(pickle.Argument(node, 1).text);
  const Node& key = pickle.Argument(node, 2);
  const int64_t count = pickle.Argument(node, 4).number;
  const int64_t first = pickle.Item(pickle.Argument(node, 5), 1).number;
  if (dtype == DType::kInvalid || !IsValidShape({count}) || !IsValidShape({first}) ||
      key.text.size() > 255)
    return std::nullopt;
  return StorageId{key.kind == Kind::kInteger ? std::to_string(key.number) : key.text, dtype,
                   count * WidthOf(dtype), first};
}

std::optional<PickledTensor> TensorOf(const Pickle& pickle, const Node& node) {
  constexpr int kMostWrappers = 4;
  std::string_view function = pickle.CalleeOf(node);
  const Node* arguments = &pickle[node.arguments];
  std::optional<bool> trainable;
  for (int wrappers = 0; wrappers < kMostWrappers; ++wrappers) {
    const auto argument = [&](size_t i) -> const Node& { return pickle.Item(*arguments, i); };
    if (function.starts_with("torch._utils._rebuild_parameter") ||
        function == "torch.nn.parameter.Parameter") {
      if (argument(1).kind == Kind::kBool) trainable = argument(1).number != 0;
      function = pickle.CalleeOf(argument(0));
      arguments = &pickle[argument(0).arguments];
    } else if (function.starts_with("torch._tensor._rebuild_from_type")) {
      function = argument(0).text;
      arguments = &argument(2);
    }
  }
  if (function.starts_with("torch._utils._rebuild_tensor") ||
      function == "torch._utils._rebuild_qtensor") {
    std::optional<PickledTensor> tensor = RebuildTensor(pickle, function, *arguments);
    if (tensor) tensor->trainable = trainable;
    return tensor;
  }
  const auto of_state = [&](size_t i) -> const Node& { return pickle.Item(pickle[node.state], i); };
  if (function == "numpy.core.multiarray._reconstruct")
    return RebuildArray(pickle, of_state(2), of_state(1), of_state(3).number != 0, of_state(4));
  if (function == "numpy.core.numeric._frombuffer")
    return RebuildArray(pickle, pickle.Argument(node, 1), pickle.Argument(node, 2),
                        pickle.Argument(node, 3).text == "F", pickle.Argument(node, 0));
  if (function == "numpy.core.multiarray.scalar")
    return RebuildArray(pickle, pickle.Argument(node, 0), {Kind::kTuple}, false,
                        pickle.Argument(node, 1));
  return std::nullopt;
}

std::string BytesOfArray(const PickledTensor& tensor) {
  if (!tensor.are_bytes_text) return tensor.bytes->text;
  const std::u32string codes = CodePointsOf(tensor.bytes->text);
  std::string bytes(codes.size(), 0);
  std::ranges::transform(codes, bytes.begin(),
                         [](char32_t code) { return static_cast<char>(code); });
  return bytes;
}

DType DTypeOfGlobal(std::string_view global) {
  if (!global.starts_with("torch.")) return DType::kInvalid;
  if (global == "torch.float4_e2m1fn_x2") return DType::kFloat4E2M1Fn;
  if (global == "torch.float8_e8m0fnu") return DType::kFloat8E8M0Fnu;
  const DType dtype = DTypeNamed(global.substr(global.find('.') + 1)).value_or(DType::kInvalid);
  return IsNumeric(dtype) ? dtype : DType::kInvalid;
}

std::optional<Shape> SizesIn(const Pickle& pickle, const Node& node) {
  constexpr size_t kMostAxes = 64;
  const Node& sequence = pickle.CalleeOf(node) == "torch.Size" ? pickle.Argument(node, 0) : node;
  if ((sequence.kind != Kind::kTuple && sequence.kind != Kind::kList) ||
      sequence.items.size() > kMostAxes)
    return std::nullopt;
  Shape sizes;
  for (const Pickle::Id item : sequence.items) {
    if (pickle[item].kind != Kind::kInteger) return std::nullopt;
    sizes.push_back(pickle[item].number);
  }
  return sizes;
}

bool IsKnownGlobal(std::string_view global) {
  // A pickle can reach any attribute through a dotted name, so what follows these must be one word.
  const auto is_word_in = [&](std::string_view start) {
    return global.starts_with(start) && global.find('.', start.size()) == std::string_view::npos;
  };
  const bool is_layer =
      global.starts_with("torch.nn.modules.") && std::ranges::count(global, '.') == 4 &&
      std::isupper(static_cast<unsigned char>(global[global.rfind('.') + 1])) != 0;
  return is_layer || is_word_in("torch._utils._rebuild_") ||
         is_word_in("torch._tensor._rebuild_from_type") || is_word_in("torch.jit._pickle.") ||
         global.starts_with("__torch__.") || is_word_in("torch.per_") ||
         DTypeOfGlobal(global) != DType::kInvalid ||
         (DTypeOfStorageClass(global) != DType::kInvalid && std::ranges::count(global, '.') <= 2) ||
         IsAnyOf(global,
                 {"torch.nn.parameter.Parameter", "torch.Tensor", "torch.Size", "torch.device",
                  "torch.serialization._get_layout", "collections.OrderedDict",
                  "collections.Counter", "_codecs.encode", "numpy.ndarray", "numpy.dtype",
                  "numpy.core.multiarray._reconstruct", "numpy.core.multiarray.scalar",
                  "numpy.core.numeric._frombuffer", "builtins.set", "builtins.frozenset",
                  "builtins.complex", "builtins.bytes", "builtins.bytearray"});
}

std::string StorageClassOf(DType dtype) {
  const std::string name = NameAmong(StorageClasses(), dtype);
  return name.empty() ? name : name + "Storage";
}

std::string NumpyCodeOf(DType dtype) { return NameAmong(NumpyCodes(), dtype); }

}  // namespace ckptscope
