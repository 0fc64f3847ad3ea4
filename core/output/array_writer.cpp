#include "core/output/array_writer.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "core/base/text.h"
#include "core/model/format.h"
#include "core/output/tensor_stream.h"
#include "core/storage/new_file.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

template <typename T>
void AppendAs(double value, std::string& out) {
  const auto converted = static_cast<T>(value);
  out.append(reinterpret_cast<const char*>(&converted), sizeof converted);
}

bool IsWrittenAsStored(DType dtype, DType written_as) {
  return WidthOf(written_as) == WidthOf(dtype) && dtype != DType::kInt4 && dtype != DType::kUInt4;
}

void AppendWidened(const Region& region, DType written_as, std::string& out) {
  std::vector<double> values(region.count);
  ToDoubles(region.dtype, region.numbers, values);
  for (const double value : values)
    IsInteger(written_as) ? AppendAs<int8_t>(value, out) : AppendAs<float>(value, out);
}

}  // namespace

std::vector<const ArrayWriter*> ArrayWriters() {
  std::vector<const ArrayWriter*> all;
  for (const Format* format : KnownFormats())
    all.insert(all.end(), format->array_writers.begin(), format->array_writers.end());
  return all;
}

std::string ArraySuffixes() {
  std::vector<std::string> suffixes;
  for (const ArrayWriter* writer : ArrayWriters()) suffixes.emplace_back(writer->suffix);
  return JoinWords(suffixes, "or");
}

const ArrayWriter* ArrayWriterFor(const std::filesystem::path& path) {
  for (const ArrayWriter* writer : ArrayWriters()) {
    if (absl::AsciiStrToLower(path.extension().string()) == writer->suffix) return writer;
  }
  return nullptr;
}

DType PlainDType(DType dtype) {
  using enum DType;
  switch (dtype) {
    case kQInt8:
    case kInt4:
      return kInt8;
    case kQUInt8:
    case kUInt4:
      return kUInt8;
    case kQInt16:
      return kInt16;
    case kQUInt16:
      return kUInt16;
    case kQInt32:
      return kInt32;
    default:
      return KindOf(dtype) == DTypeKind::kFloat && WidthOf(dtype) == 1 ? kFloat32 : dtype;
  }
}

absl::Status StreamArray(const Array& array, ByteSink sink, const Work& work,
                         int64_t string_width) {
  const TensorInfo& info = array.info();
  if (info.dtype != DType::kString && IsWrittenAsStored(info.dtype, array.written_as))
    return StreamTensor(*array.checkpoint, array.tensor, ChecksumKind::kNone, sink, work).status();
  constexpr int64_t kBatchBytes = 1 << 20;
  const int64_t batch =
      std::max<int64_t>(1, kBatchBytes / std::max<int64_t>({string_width, WidthOf(info.dtype), 8}));
  for (CheckedReader reader(*array.checkpoint, array.tensor);;) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_ASSIGN_OR_RETURN(const std::vector<Region> regions, reader.Next(batch));
    if (regions.empty()) return absl::OkStatus();
    std::string bytes;
    for (const Region& region : regions) {
      work.Advance(std::ssize(region.numbers));
      if (IsNumeric(info.dtype)) AppendWidened(region, array.written_as, bytes);
      for (const StringValue& value : region.strings)
        bytes.append(value.head).append(std::max<int64_t>(string_width - value.size, 0), '\0');
    }
    CKPT_RETURN_IF_ERROR(sink(bytes));
  }
}

}  // namespace ckptscope
