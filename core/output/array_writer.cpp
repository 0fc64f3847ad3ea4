#include "core/output/array_writer.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "core/base/text.h"
#include "core/model/format.h"
#include "core/storage/new_file.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

template <typename T>
void AppendAs(double value, std::string& out) {
  const auto converted = static_cast<T>(value);
  out.append(reinterpret_cast<const char*>(&converted), sizeof converted);
}

void AppendNumbers(const Region& region, DType written_as, std::string& out) {
  const bool is_packed = region.dtype == DType::kInt4 || region.dtype == DType::kUInt4;
  if (WidthOf(written_as) == WidthOf(region.dtype) && !is_packed) {
    out.append(reinterpret_cast<const char*>(region.numbers.data()), region.numbers.size());
    return;
  }
  std::vector<double> values(region.count);
  ToDoubles(region.dtype, region.numbers, values);
  for (const double value : values)
    is_packed ? AppendAs<int8_t>(value, out) : AppendAs<float>(value, out);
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

absl::StatusOr<std::string> ArrayStream::Next() {
  constexpr int64_t kBatchBytes = 1 << 20;
  CKPT_RETURN_IF_ERROR(work_->CheckNotCancelled());
  const TensorInfo& info = array_->info();
  const int64_t batch = std::max<int64_t>(
      1, kBatchBytes / std::max<int64_t>({string_width_, WidthOf(info.dtype), 8}));
  CKPT_ASSIGN_OR_RETURN(const std::vector<Region> regions, reader_.Next(batch));
  std::string bytes;
  for (const Region& region : regions) {
    work_->Advance(std::ssize(region.numbers));
    if (IsNumeric(info.dtype)) AppendNumbers(region, array_->written_as, bytes);
    for (const StringValue& value : region.strings)
      bytes.append(value.head).append(std::max<int64_t>(string_width_ - value.size, 0), '\0');
  }

  return bytes;
}

absl::Status AppendAll(ArrayStream stream, NewFile& file) {
  while (true) {
    CKPT_ASSIGN_OR_RETURN(const std::string bytes, stream.Next());
    if (bytes.empty()) return absl::OkStatus();
    CKPT_RETURN_IF_ERROR(file.Append(bytes));
  }
}

}  // namespace ckptscope
