#include "core/formats/safetensors/writer.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/safetensors/dtypes.h"
#include "core/formats/safetensors/format.h"
#include "core/formats/safetensors/header.h"
#include "core/output/array_writer.h"
#include "core/output/tensor_stream.h"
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

std::string NameFor(const std::string& name) {
  return name == kSafetensorsMetadataKey ? name + "_" : ValidUtf8(name);
}

absl::Status WriteWithMetadata(std::span<const Array> unordered,
                               std::span<const PlainValue> metadata, NewFile& file,
                               const Work& work) {
  // Widest first, so that each array is aligned: the format allows no padding between them.
  std::vector<Array> arrays(unordered.begin(), unordered.end());
  std::ranges::stable_sort(arrays, std::greater<>(), BitsOf);
  std::string header;
  JsonWriter json([&](std::string_view text) { header += text; });
  json.BeginObject();
  if (!metadata.empty()) {
    json.Key(kSafetensorsMetadataKey).BeginObject();
    for (const PlainValue& item : metadata) json.Key(item.key).String(item.text);
    json.EndObject();
  }
  int64_t offset = 0;
  for (const Array& array : arrays) {
    const int64_t count = ElementCount(array.info().shape);
    const int64_t end = offset + (BitsOf(array) < 8 ? StreamedSize(array.info())
                                                    : count * WidthOf(array.written_as));
    if (BitsOf(array) == 4 && count % 2 != 0)
      return absl::InvalidArgumentError(
          Quoted(array.name) + " has an odd number of 4-bit values, which safetensors cannot hold");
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
  const auto append = [&](std::string_view bytes) { return file.Append(bytes); };
  for (const Array& array : arrays) CKPT_RETURN_IF_ERROR(StreamArray(array, append, work));
  return absl::OkStatus();
}

absl::Status WriteSafetensors(std::span<const Array> arrays, NewFile& file, const Work& work) {
  return WriteWithMetadata(arrays, {}, file, work);
}

std::vector<PlainValue> MetadataFor(const TensorFile& contents) {
  const Model& original = *contents.request.original;
  if (contents.pattern != nullptr) return contents.pattern->metadata();
  if (&original.format() == &SafetensorsFormat()) return original.stored().metadata();
  // Older releases of transformers ask whose names and layouts these are.
  if (original.format().open_side_file != nullptr) return {{"format", "pt"}};
  return {};
}

}  // namespace

bool HoldsInSafetensors(DType dtype) {
  return FindSafetensorsDType(dtype) != nullptr || SafetensorsDTypeFor(dtype);
}

absl::Status WriteSafetensorsFile(const TensorFile& contents, NewFile& file,
                                  std::vector<std::string>& notes, const Work& work) {
  const std::shared_ptr<const Checkpoint> unowned(std::shared_ptr<void>(), &contents.checkpoint);
  const Checkpoint& stored = contents.request.original->stored();
  std::vector<Array> arrays;
  for (const TensorId tensor : contents.tensors) {
    const TensorInfo& info = contents.checkpoint.tensor(tensor);
    if (NameFor(info.key) != info.key || !HoldsInSafetensors(info.dtype))
      return absl::InvalidArgumentError(
          fmt::format("safetensors cannot hold the {} of {}; rename or drop it",
                      NameFor(info.key) != info.key ? "name" : "dtype", Quoted(info.key)));
    const DType dtype = SafetensorsDTypeFor(info.dtype).value_or(info.dtype);
    if (dtype != info.dtype)
      notes.push_back(
          fmt::format("Tensors of {} are written as {}.", DTypeName(info.dtype), DTypeName(dtype)));
    if (const auto place = contents.request.record->PlaceOf(info.key);
        place && contents.request.original->TiedTo(*place))
      notes.emplace_back("safetensors cannot tie tensors, so each tied key has its own copy.");
    arrays.push_back({info.key, unowned, tensor, dtype});
  }
  const auto is_lost = [&](const PlainValue& value) {
    return !contents.request.record->IsRemoved(value.key);
  };
  if (!contents.has_side_files && std::ranges::any_of(stored.listing().values, is_lost))
    notes.emplace_back(kNoteOnLostValues);
  return WriteWithMetadata(arrays, MetadataFor(contents), file, work);
}

const ArrayWriter kSafetensorsWriter{"Safetensors", ".safetensors", SafetensorsDTypeFor, NameFor,
                                     WriteSafetensors};

}  // namespace ckptscope
