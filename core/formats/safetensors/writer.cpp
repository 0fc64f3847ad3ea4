#include "core/formats/safetensors/writer.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/safetensors/dtypes.h"
#include "core/formats/safetensors/header.h"
#include "core/output/array_writer.h"
#include "core/storage/new_file.h"

namespace ckptscope {
namespace {

std::optional<DType> SafetensorsDTypeFor(DType dtype) {
  for (const DType candidate : {dtype, PlainDType(dtype)}) {
    if (IsNumeric(candidate) && FindSafetensorsDType(candidate) != nullptr) return candidate;
  }
  return std::nullopt;
}

int BitsOf(const Array& array) { return FindSafetensorsDType(array.written_as)->bits; }

// Puts two values in each byte, the first in its low half.
absl::Status AppendPacked(ArrayStream stream, NewFile& file) {
  for (std::string halves;;) {
    CKPT_ASSIGN_OR_RETURN(const std::string more, stream.Next());
    if (more.empty()) return absl::OkStatus();
    halves += more;
    std::string packed(halves.size() / 2, '\0');
    for (size_t i = 0; i < packed.size(); ++i)
      packed[i] = static_cast<char>(halves[2 * i] | (halves[(2 * i) + 1] << 4));
    halves.erase(0, 2 * packed.size());
    CKPT_RETURN_IF_ERROR(file.Append(packed));
  }
}

std::string NameFor(const std::string& name) {
  return name == kSafetensorsMetadataKey ? name + "_" : ValidUtf8(name);
}

absl::Status WriteSafetensors(std::span<const Array> unordered, NewFile& file, const Work& work) {
  // Widest first, so that each array is aligned: the format allows no padding between them.
  std::vector<Array> arrays(unordered.begin(), unordered.end());
  std::ranges::stable_sort(arrays, std::greater<>(), BitsOf);
  std::string header;
  JsonWriter json([&](std::string_view text) { header += text; });
  json.BeginObject();
  int64_t offset = 0;
  for (const Array& array : arrays) {
    const int64_t count = ElementCount(array.info().shape);
    const int64_t end =
        offset + (BitsOf(array) < 8 ? count / 2 : count * WidthOf(array.written_as));
    json.Key(array.name)
        .BeginObject()
        .Key("dtype")
        .String(FindSafetensorsDType(array.written_as)->code);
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

  if (size > kLargestSafetensorsHeader) {
    return absl::OutOfRangeError(
        fmt::format("cannot write {}: its list of arrays would take {}, and safetensors reads at "
                    "most 100 MB; export fewer at a time",
                    file.path().string(), FormatBytes(std::ssize(header))));
  }
  CKPT_RETURN_IF_ERROR(
      file.Append(std::string(reinterpret_cast<const char*>(&size), sizeof size) + header));
  for (const Array& array : arrays) {
    const auto append = BitsOf(array) < 8 ? AppendPacked : AppendAll;
    CKPT_RETURN_IF_ERROR(append(ArrayStream(array, work), file));
  }
  return absl::OkStatus();
}

}  // namespace

const ArrayWriter kSafetensorsWriter{"Safetensors", ".safetensors", SafetensorsDTypeFor, NameFor,
                                     WriteSafetensors};

}  // namespace ckptscope
