#include "core/model/folders/strided.h"

#include <algorithm>
#include <cstring>

#include "core/base/status.h"

namespace ckptscope {
namespace {

// The place in the file of each element of a run, and its place in the run.
using ElementPlaces = std::vector<std::pair<int64_t, int64_t>>;

ElementPlaces PlacesOf(const StridedArray& array, Extent run) {
  Shape index(array.shape.size());
  int64_t offset = array.offset;
  for (int64_t axis = std::ssize(index) - 1, rest = run.start; axis >= 0;
       rest /= array.shape[axis--]) {
    index[axis] = rest % array.shape[axis];
    offset += index[axis] * array.strides[axis];
  }
  ElementPlaces places(run.length);
  for (int64_t i = 0; i < run.length; ++i) {
    places[i] = {offset, i};
    for (int64_t axis = std::ssize(index) - 1; axis >= 0; --axis) {
      if (++index[axis] < array.shape[axis]) {
        offset += array.strides[axis];
        break;
      }
      offset -= (std::exchange(index[axis], 0) - 1) * array.strides[axis];
    }
  }
  std::ranges::sort(places);
  return places;
}

// Elements that lie close together share a read.
absl::Status ReadPlaces(const File& file, int64_t width, const ElementPlaces& places,
                        std::byte* out) {
  constexpr int64_t kWidestGap = 4096;
  constexpr int64_t kLongestRead = 256 << 10;
  std::vector<std::byte> buffer;
  for (size_t next = 0; next < places.size();) {
    const int64_t first = places[next].first;
    size_t end = next + 1;
    while (end < places.size() &&
           (places[end].first - places[end - 1].first) * width <= kWidestGap &&
           (places[end].first - first) * width < kLongestRead)
      ++end;
    buffer.resize((places[end - 1].first - first + 1) * width);
    CKPT_RETURN_IF_ERROR(file.ReadAt(first * width, buffer));
    for (; next < end; ++next)
      std::memcpy(out + (places[next].second * width),
                  &buffer[(places[next].first - first) * width], width);
  }
  return absl::OkStatus();
}

}  // namespace

StridedArray StridedArray::RowMajor(Shape shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * std::max<int64_t>(1, shape[axis]);
  return {0, std::move(shape), std::move(strides)};
}

bool StridedArray::IsRowMajor() const {
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    if (shape[axis] > 1 && strides[axis] != stride) return false;
  }
  return true;
}

std::optional<int64_t> StridedArray::End() const {
  if (ElementCount(shape) == 0) return 0;
  long double end = static_cast<long double>(offset) + 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] < 0) return std::nullopt;
    end += static_cast<long double>(shape[axis] - 1) * strides[axis];
  }
  return offset >= 0 && end < 0x1p58L ? std::optional(static_cast<int64_t>(end)) : std::nullopt;
}

absl::Status StridedArray::Read(const File& file, size_t width, int64_t first,
                                std::span<std::byte> out) const {
  constexpr int64_t kElementsAtOnce = 64 << 10;
  const auto size = static_cast<int64_t>(width);
  if (out.empty()) return absl::OkStatus();
  if (IsRowMajor()) return file.ReadAt((offset + first) * size, out);
  const int64_t count = std::ssize(out) / size;
  for (int64_t done = 0; done < count; done += kElementsAtOnce) {
    const Extent run{first + done, std::min(kElementsAtOnce, count - done)};
    CKPT_RETURN_IF_ERROR(ReadPlaces(file, size, PlacesOf(*this, run), &out[done * size]));
  }
  return absl::OkStatus();
}

void UnpackNibbles(std::span<const std::byte> packed, size_t skipped, std::span<std::byte> out) {
  for (size_t i = 0, half = skipped; i < out.size(); ++i, ++half)
    out[i] = (packed[half / 2] >> (4 * (half % 2))) & std::byte{0x0f};
}

}  // namespace ckptscope
