#pragma once

#include <algorithm>
#include <iterator>
#include <span>
#include <vector>

#include "core/base/parallel.h"

namespace ckptscope {

// Moves the leading items for which `goes_first` is true to `into`. A galloping search keeps the
// number of tests low when there are few such items.
template <typename T>
void MoveFront(std::span<const T>& items, auto goes_first, std::vector<T>& into) {
  size_t reach = 1;
  while (reach < items.size() && goes_first(items[reach])) reach *= 2;
  const auto candidates = items.first(std::min(reach, items.size())).subspan(reach / 2);
  const size_t count =
      (reach / 2) + (std::ranges::partition_point(candidates, goes_first) - candidates.begin());
  into.insert(into.end(), items.begin(), items.begin() + count);
  items = items.subspan(count);
}

// A stable sort for input with long sorted runs, such as byte-ordered names being sorted into
// natural order. On such input it compares each item about once; std::stable_sort would take ten
// times as long. `less` is called from several threads.
template <typename T>
void SortByMergingRuns(std::vector<T>& items, auto less) {
  std::vector<uint8_t> is_start(items.size());
  ParallelForMany(items.size(),
                  [&](size_t i) { is_start[i] = i > 0 && less(items[i], items[i - 1]); });
  std::vector<size_t> starts = {0};
  for (size_t i = 1; i < items.size(); ++i) {
    if (is_start[i] != 0) starts.push_back(i);
  }
  while (starts.size() > 1) {
    const auto run = [&](size_t number) {
      const auto start = [&](size_t of) { return of < starts.size() ? starts[of] : items.size(); };
      return std::span<const T>(items).subspan(start(number), start(number + 1) - start(number));
    };
    std::vector<T> merged;
    merged.reserve(items.size());
    std::vector<size_t> merged_starts;
    for (size_t number = 0; number < starts.size(); number += 2) {
      merged_starts.push_back(merged.size());
      for (auto left = run(number), right = run(number + 1); !left.empty() || !right.empty();) {
        MoveFront(
            left, [&](const T& item) { return right.empty() || !less(right.front(), item); },
            merged);
        MoveFront(
            right, [&](const T& item) { return left.empty() || less(item, left.front()); }, merged);
      }
    }
    items = std::move(merged);
    starts = std::move(merged_starts);
  }
}

}  // namespace ckptscope
