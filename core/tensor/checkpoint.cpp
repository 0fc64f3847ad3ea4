#include "core/tensor/checkpoint.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

absl::Status WrongType(const TensorInfo& info, std::string_view wanted) {
  return absl::InvalidArgumentError(fmt::format("{} is {} and cannot be read as {}",
                                                Quoted(info.key), DTypeName(info.dtype), wanted));
}

}  // namespace

int64_t TensorInfo::StoredElementCount() const {
  int64_t count = 0;
  for (const Box& slice : slices) count += ElementCount(slice);
  return count;
}

std::string TensorInfo::TypeName() const { return encoding ? encoding.name() : DTypeName(dtype); }

std::optional<TensorId> Checkpoint::Find(std::string_view key) const {
  const auto all = tensors();
  const auto found = std::ranges::lower_bound(all, key, std::less<>(), &TensorInfo::key);
  if (found == all.end() || found->key != key) return std::nullopt;
  return TensorAt(found - all.begin());
}

const SliceIndex& Checkpoint::SliceIndexOf(TensorId id) const {
  return slice_indexes_.Get(IndexOf(id), [&] { return SliceIndex(tensor(id).slices); });
}

absl::Status Checkpoint::ReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                                      Checksum* crc) const {
  const TensorInfo& info = tensor(slice.tensor);
  const int width = WidthOf(info.dtype);
  if (width == 0 || out.size() % width != 0) return WrongType(info, "these numbers");
  CKPT_RETURN_IF_ERROR(CheckRange(slice, {first, std::ssize(out) / width}));
  return DoReadElements(slice, first, out, crc);
}

absl::StatusOr<std::vector<StringValue>> Checkpoint::ReadStrings(SliceRef slice, Extent elements,
                                                                 int64_t max_bytes) const {
  const TensorInfo& info = tensor(slice.tensor);
  if (info.dtype != DType::kString) return WrongType(info, "strings");
  CKPT_RETURN_IF_ERROR(CheckRange(slice, elements));
  return DoReadStrings(slice, elements, max_bytes);
}

absl::StatusOr<std::vector<StringValue>> Checkpoint::DoReadStrings(SliceRef slice,
                                                                   Extent /*elements*/,
                                                                   int64_t /*max_bytes*/) const {
  return WrongType(tensor(slice.tensor), "strings");
}

absl::Status Checkpoint::ReadOpaque(SliceRef slice, ByteSink /*sink*/) const {
  return WrongType(tensor(slice.tensor), "plain bytes");
}

absl::Status Checkpoint::CheckRange(SliceRef slice, Extent elements) const {
  const TensorInfo& info = tensor(slice.tensor);
  if (slice.slice < info.slices.size() &&
      FitsIn({elements}, {ElementCount(info.slices[slice.slice])})) {
    return absl::OkStatus();
  }
  return absl::OutOfRangeError(fmt::format("slice {} of {} has no {} elements at {}", slice.slice,
                                           Quoted(info.key), elements.length, elements.start));
}

}  // namespace ckptscope
