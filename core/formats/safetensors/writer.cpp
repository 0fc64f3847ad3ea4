#include "core/formats/safetensors/writer.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/output/array_writer.h"
#include "core/storage/new_file.h"

namespace ckptscope {
namespace {

std::string CodeOf(DType dtype) {
  if (dtype == DType::kBool) return "BOOL";
  if (dtype == DType::kBFloat16) return "BF16";
  if (dtype == DType::kComplex64) return "C64";
  const char integer = KindOf(dtype) == DTypeKind::kSigned ? 'I' : 'U';
  return fmt::format("{}{}", IsInteger(dtype) ? integer : 'F', 8 * WidthOf(dtype));
}

std::optional<DType> SafetensorsDTypeFor(DType dtype) {
  return IsNumeric(dtype) && dtype != DType::kComplex128 ? std::optional(PlainDType(dtype))
                                                         : std::nullopt;
}

std::string NameFor(const std::string& name) {
  return name == "__metadata__" ? name + "_" : ValidUtf8(name);
}

absl::Status WriteSafetensors(std::span<const Array> unordered, NewFile& file, const Work& work) {
  // Widest first, so that each array is aligned: the format allows no padding between them.
  std::vector<Array> arrays(unordered.begin(), unordered.end());
  std::ranges::stable_sort(arrays, std::greater<>(),
                           [](const Array& array) { return WidthOf(array.written_as); });
  std::string header;
  JsonWriter json([&](std::string_view text) { header += text; });
  json.BeginObject();
  int64_t offset = 0;
  for (const Array& array : arrays) {
    const int64_t end = offset + (ElementCount(array.info().shape) * WidthOf(array.written_as));
    json.Key(array.name).BeginObject().Key("dtype").String(CodeOf(array.written_as));
    json.Key("shape")
        .Integers(array.info().shape)
        .Key("data_offsets")
        .Integers(std::array{offset, end})
        .EndObject();
    offset = end;
  }
  json.EndObject();
  header.pop_back();  // The line end.
  header.append((8 - (header.size() % 8)) % 8, ' ');
  const uint64_t size = header.size();

  if (constexpr uint64_t kLargestHeader = 100'000'000; size > kLargestHeader) {
    return absl::OutOfRangeError(
        fmt::format("cannot write {}: its list of arrays would take {}, and safetensors reads at "
                    "most 100 MB; export fewer at a time",
                    file.path().string(), FormatBytes(std::ssize(header))));
  }
  CKPT_RETURN_IF_ERROR(
      file.Append(std::string(reinterpret_cast<const char*>(&size), sizeof size) + header));
  for (const Array& array : arrays) CKPT_RETURN_IF_ERROR(AppendAll(ArrayStream(array, work), file));
  return absl::OkStatus();
}

}  // namespace

const ArrayWriter kSafetensorsWriter{"Safetensors", ".safetensors", SafetensorsDTypeFor, NameFor,
                                     WriteSafetensors};

}  // namespace ckptscope
