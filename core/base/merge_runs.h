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
T* MoveFront(std::span<const T>& items, auto goes_first, T* into) {
  size_t reach = 1;
  while (reach < items.size() && goes_first(items[reach])) reach *= 2;
  const auto candidates = items.first(std::min(reach, items.size())).subspan(reach / 2);
  const size_t count =
      (reach / 2) + (std::ranges::partition_point(candidates, goes_first) - candidates.begin());
  into = std::copy_n(items.begin(), count, into);
  items = items.subspan(count);
  return into;
}

template <typename T>
void MergeTwoRuns(std::span<const T> left, std::span<const T> right, auto less, T* into) {
  while (!left.empty() || !right.empty()) {
    into = MoveFront(
        left, [&](const T& item) { return right.empty() || !less(right.front(), item); }, into);
    into = MoveFront(
        right, [&](const T& item) { return left.empty() || less(item, left.front()); }, into);
  }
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
  std::vector<T> merged(items.size());
  for (size_t width = 1; width < starts.size(); width *= 2) {
    const auto start = [&](size_t run) {
      return run * width < starts.size() ? starts[run * width] : items.size();
    };
    const auto run = [&](size_t number) {
      return std::span<const T>(items).subspan(start(number), start(number + 1) - start(number));
    };
    const size_t pairs = (starts.size() + (2 * width) - 1) / (2 * width);
    ParallelForMany(
        pairs,
        [&](size_t pair) {
          MergeTwoRuns(run(2 * pair), run((2 * pair) + 1), less, &merged[start(2 * pair)]);
        },
        /*batch_size=*/1 + (pairs * kItemsInBatch / items.size()));
    items.swap(merged);
  }
}

}  // namespace ckptscope
