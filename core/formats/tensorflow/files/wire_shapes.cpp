#include "core/formats/tensorflow/files/wire_shapes.h"

#include <algorithm>
#include <bit>
#include <vector>

#include <absl/numeric/int128.h>
#include <fmt/format.h>
#include <tensor.pb.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

constexpr int64_t kWholeAxis = -1;

int64_t LengthOf(const wire::Slice::Extent& extent) {
  return extent.has_length() ? extent.length() : kWholeAxis;
}

void AppendBigEndian(std::string& out, absl::uint128 bits, int bytes) {
  while (bytes-- > 0) out.push_back(static_cast<char>(absl::Uint128Low64(bits >> (8 * bytes))));
}

// These encodings sort bytewise in numeric order.
void AppendUnsigned(std::string& out, uint64_t number) {
  const int bytes = (64 - std::countl_zero(number) + 7) / 8;
  out.push_back(static_cast<char>(bytes));
  AppendBigEndian(out, number, bytes);
}

void AppendSigned(std::string& out, int64_t number) {
  const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  const int bytes = ((64 - std::countl_zero(magnitude)) / 7) + 1;
  const absl::uint128 length_marks = ((absl::uint128(1) << bytes) - 1) << (7 * bytes);
  AppendBigEndian(out, absl::uint128(absl::int128(number)) ^ length_marks, bytes);
}

}  // namespace

std::optional<Shape> DecodeShape(const wire::Shape& shape) {
  if (shape.unknown_rank() || shape.axes_size() > kHighestRank) return std::nullopt;
  Shape sizes;
  for (const auto& axis : shape.axes()) sizes.push_back(axis.size());
  if (!IsValidShape(sizes)) return std::nullopt;
  return sizes;
}

std::optional<Box> DecodeSlice(const wire::Slice& slice, const Shape& shape) {
  if (std::cmp_not_equal(slice.extents_size(), shape.size())) return std::nullopt;
  Box box;
  for (const auto& extent : slice.extents()) {
    const int64_t length = LengthOf(extent);
    box.push_back({extent.start(), length == kWholeAxis ? shape[box.size()] : length});
  }
  if (!FitsIn(box, shape)) return std::nullopt;
  return box;
}

std::string SliceKey(std::string_view name, const wire::Slice& slice) {
  std::string key(1, '\0');
  for (const char byte : name) {
    key.push_back(byte);
    if (byte == '\0' || byte == '\xFF') key.push_back(static_cast<char>(~byte));
  }
  key.append({'\0', '\1'});
  AppendUnsigned(key, slice.extents_size());
  for (const auto& extent : slice.extents()) {
    AppendSigned(key, extent.start());
    AppendSigned(key, LengthOf(extent));
  }
  return key;
}

absl::Status BadEntry(std::string_view path, std::string_view key, std::string_view what) {
  return FaultError(Fault::kDamagedIndex,
                    fmt::format("{}: the entry of {} {}", path, Quoted(key), what));
}

}  // namespace ckptscope
