#include "core/formats/pytorch/saving/node_maker.h"

#include <bit>

#include <absl/strings/numbers.h>

#include "core/base/text.h"
#include "core/formats/pytorch/tensors.h"
#include "core/output/array_writer.h"
#include "core/tensor/elements.h"

namespace ckptscope {

Pickle::Id NodeMaker::Global(const std::string& module, const std::string& name) {
  Id& id = globals_[{module, name}];
  if (id == 0)
    id = pickle_.Add({.kind = Pickle::Kind::kGlobal,
                      .text = module + '.' + name,
                      .callee = Text(module),
                      .arguments = Text(name)});
  return id;
}

Pickle::Id NodeMaker::Call(Id callee, std::vector<Id> arguments) {
  return pickle_.Add(
      {.kind = Pickle::Kind::kCall, .callee = callee, .arguments = Tuple(std::move(arguments))});
}

Pickle::Id NodeMaker::Sizes(const Shape& sizes) {
  std::vector<Id> items;
  for (const int64_t size : sizes) items.push_back(Integer(size));
  return Tuple(std::move(items));
}

Pickle::Id NodeMaker::Bytes(const std::string& bytes) {
  std::string text;
  for (const char byte : bytes) AppendUtf8(static_cast<uint8_t>(byte), text);
  return Call(Global("_codecs", "encode"), {Text(std::move(text)), Text("latin1")});
}

Pickle::Id NodeMaker::NumpyType(DType dtype) {
  const Id type =
      Call(Global("numpy", "dtype"), {Text(NumpyCodeOf(dtype)), Bool(false), Bool(true)});
  const Id state = Tuple({Integer(3), Text(WidthOf(dtype) > 1 ? "<" : "|"), 0, 0, 0, Integer(-1),
                          Integer(-1), Integer(0)});
  pickle_.At(type).state = state;
  return type;
}

Pickle::Id NodeMaker::Value(const PlainValue& value, Id like) {
  if (!value.is_literal) return Text(value.text);
  if (const std::optional<PickledTensor> scalar = TensorOf(pickle_, pickle_[like])) {
    const DType dtype = scalar->dtype;
    if (const auto element = ParseElement(dtype, value.text); element.ok())
      return Call(pickle_[like].callee,
                  {NumpyType(dtype),
                   Bytes({reinterpret_cast<const char*>(element->data()), element->size()})});
  }
  if (int64_t whole = 0; !value.is_float && absl::SimpleAtoi(value.text, &whole))
    return Integer(whole);
  if (double number = 0; absl::SimpleAtod(value.text, &number))
    return pickle_.Add({Pickle::Kind::kFloat, std::bit_cast<int64_t>(number)});
  return Bool(value.text == "true");
}

Pickle::Id NodeMaker::PlainTensor(const TensorInfo& info, const std::string& storage,
                                  std::string_view function, std::vector<Id> like) {
  const bool is_quantized = function == "torch._utils._rebuild_qtensor";
  like.resize(std::max<size_t>(like.size(), 5));
  Shape shape = info.shape;
  if (info.dtype == DType::kFloat4E2M1Fn && !shape.empty()) shape.back() /= 2;
  // A quantized tensor needs its scale, which only an original has.
  const DType dtype = is_quantized || !IsInteger(info.dtype) ? info.dtype : PlainDType(info.dtype);
  const std::string kind = StorageClassOf(dtype);
  const std::string device = pickle_.Argument(pickle_[like[0]], 3).text;
  const Id identity =
      Tuple({Text("storage"),
             kind.empty() ? Global("torch.storage", "UntypedStorage") : Global("torch", kind),
             Text(storage), Text(device.empty() ? "cpu" : device),
             Integer(ElementCount(shape) * (kind.empty() ? WidthOf(dtype) : 1))});
  std::vector<Id> arguments = {
      pickle_.Add({.kind = Pickle::Kind::kPersistent, .arguments = identity}), Integer(0),
      Sizes(shape), Sizes(StridedArray::RowMajor(shape).strides)};
  if (is_quantized) {
    arguments.insert(arguments.end(), like.begin() + 4, like.end());
    return Call(Global("torch._utils", "_rebuild_qtensor"), std::move(arguments));
  }
  arguments.push_back(Bool(pickle_[like[4]].number != 0));
  arguments.push_back(Call(Global("collections", "OrderedDict"), {}));
  if (kind.empty())
    arguments.push_back(
        Global("torch", DTypeName(dtype) + (dtype == DType::kFloat4E2M1Fn ? "_x2" : "")));
  return Call(Global("torch._utils", kind.empty() ? "_rebuild_tensor_v3" : "_rebuild_tensor_v2"),
              std::move(arguments));
}

// NOLINTNEXTLINE(misc-no-recursion): TensorOf has bounded the wrappers of `like`.
Pickle::Id NodeMaker::Tensor(const TensorInfo& info, const std::string& storage, Id like) {
  Pickle::Node call = pickle_[like];
  const std::string function(pickle_.CalleeOf(call));
  std::vector<Id> arguments = pickle_[call.arguments].items;
  if (function.starts_with("torch._utils._rebuild_parameter") ||
      function == "torch.nn.parameter.Parameter") {
    arguments[0] = Tensor(info, storage, arguments[0]);
  } else if (function.starts_with("torch._tensor._rebuild_from_type")) {
    const Id inner = Tensor(
        info, storage,
        pickle_.Add(
            {.kind = Pickle::Kind::kCall, .callee = arguments[0], .arguments = arguments[2]}));
    arguments[0] = pickle_[inner].callee;
    arguments[2] = pickle_[inner].arguments;
  } else {
    return PlainTensor(info, storage, function,
                       function.starts_with("torch.") ? std::move(arguments) : std::vector<Id>());
  }
  call.arguments = Tuple(std::move(arguments));
  return pickle_.Add(std::move(call));
}

Pickle::Id NodeMaker::NumpyArray(const TensorInfo& info, const std::string& bytes) {
  // NumPy 2 still knows the module of NumPy 1.
  const Id array = Call(Global("numpy.core.multiarray", "_reconstruct"),
                        {Global("numpy", "ndarray"), Sizes({0}), Bytes("b")});
  const Id state =
      Tuple({Integer(1), Sizes(info.shape), NumpyType(info.dtype), Bool(false), Bytes(bytes)});
  pickle_.At(array).state = state;
  return array;
}

}  // namespace ckptscope
