#include "core/tensor/slice_index.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>

namespace ckptscope {
namespace {

size_t MostDividedAxis(std::span<const Box> slices) {
  size_t best = 0;
  size_t most_starts = 0;
  for (size_t axis = 0; axis < slices.front().size(); ++axis) {
    absl::flat_hash_set<int64_t> starts;
    for (const Box& slice : slices) starts.insert(slice[axis].start);
    if (starts.size() > most_starts) std::tie(best, most_starts) = std::pair(axis, starts.size());
  }
  return best;
}

}  // namespace

bool AnyOverlap(std::span<const Box> slices) {
  if (slices.size() < 2) return false;
  if (slices.front().empty()) return true;
  // Sweep along one axis, to compare only the slices that overlap on that axis.
  const size_t axis = MostDividedAxis(slices);
  std::vector<const Box*> sorted;
  for (const Box& slice : slices) sorted.push_back(&slice);
  std::ranges::sort(sorted, {}, [&](const Box* slice) { return (*slice)[axis].start; });
  for (auto a = sorted.begin(); a != sorted.end(); ++a) {
    for (auto b = a + 1; b != sorted.end() && (**b)[axis].start < (**a)[axis].end(); ++b) {
      if (Intersect(**a, **b)) return true;
    }
  }
  return false;
}

SliceIndex::SliceIndex(std::span<const Box> slices) : axis_(MostDividedAxis(slices)) {
  for (const Box& slice : slices) {
    entries_.push_back({slice[axis_].start, slice[axis_].end(), entries_.size()});
    stored_elements_ += ElementCount(slice);
  }
  std::ranges::sort(entries_, {}, &Entry::start);
  for (size_t i = 1; i < entries_.size(); ++i)
    entries_[i].farthest_end = std::max(entries_[i].farthest_end, entries_[i - 1].farthest_end);
}

std::vector<size_t> SliceIndex::Near(const Box& box) const {
  std::vector<size_t> near;
  for (auto entry = std::ranges::upper_bound(entries_, box[axis_].start, {}, &Entry::farthest_end);
       entry != entries_.end() && entry->start < box[axis_].end(); ++entry)
    near.push_back(entry->slice);
  std::ranges::sort(near);
  return near;
}

}  // namespace ckptscope
