#pragma once

#include <memory>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "core/base/work.h"

namespace ckptscope {

// Points of equal width, one after another.
struct Points {
  size_t dim = 1;
  std::vector<float> values;

  size_t size() const { return values.size() / dim; }
  std::span<const float> operator[](size_t point) const {
    return std::span(values).subspan(point * dim, dim);
  }
};

// Reorders the points so that similar ones are close in memory, which makes the search and the
// layout about twice as fast. Returns the new number of each point.
std::vector<uint32_t> SortByLikeness(Points& points);

struct NearPoint {
  float distance = 0;  // Squared.
  uint32_t point = 0;

  auto operator<=>(const NearPoint&) const = default;
};

using NeighbourLists = std::vector<std::vector<NearPoint>>;

// Finds approximate nearest neighbours, with hnswlib. The results do not depend on the number of
// threads.
class NeighbourIndex {
 public:
  // `points` must outlive the index. This advances `work` by one for each point.
  static absl::StatusOr<NeighbourIndex> Of(const Points& points, const Work& work);
  NeighbourIndex(NeighbourIndex&& other) noexcept;
  NeighbourIndex& operator=(NeighbourIndex&& other) noexcept;
  ~NeighbourIndex();

  // Nearest first, and thread-safe. It may return fewer than `count`.
  std::vector<NearPoint> Search(std::span<const float> query, size_t count) const;
  // The same by trying a thin sample of the points one by one. It is slower and less exact, but
  // cannot end in the wrong cluster.
  std::vector<NearPoint> SearchSample(std::span<const float> query, size_t count) const;
  // The nearest others of each point, which SortByLikeness should have sorted. This advances `work`
  // by one for each point.
  absl::StatusOr<NeighbourLists> NeighboursOfAll(size_t count, const Work& work) const;

 private:
  struct Graph;
  explicit NeighbourIndex(const Points& points);

  const Points* points_;
  std::unique_ptr<Graph> graph_;
};

}  // namespace ckptscope
