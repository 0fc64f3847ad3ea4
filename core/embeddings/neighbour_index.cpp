#include "core/embeddings/neighbour_index.h"

// Its hand-written vector code reads past its lists, and defines functions that are not inline.
#define NO_MANUAL_VECTORIZATION
#include <Eigen/Core>
#include <algorithm>

#include <hnswlib/hnswlib.h>

#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/status.h"

namespace ckptscope {
namespace {

using PointView = Eigen::Map<const Eigen::VectorXf>;

float SquaredDistance(const void* a, const void* b, const void* dim) {
  const auto width = static_cast<Eigen::Index>(*static_cast<const size_t*>(dim));
  return (PointView(static_cast<const float*>(a), width) -
          PointView(static_cast<const float*>(b), width))
      .squaredNorm();
}

using RankedPoint = std::pair<float, uint32_t>;

// Splits the points in two by a few rounds of 2-means on a sample, and returns the first part's
// size.
size_t SplitInTwo(const Points& points, std::span<RankedPoint> part) {
  constexpr size_t kSampled = 64;
  const auto view = [&](const RankedPoint& each) {
    return PointView(points[each.second].data(), static_cast<Eigen::Index>(points.dim));
  };
  std::array<Eigen::VectorXf, 2> centres = {view(part.front()), view(part[part.size() / 2])};
  std::array<float, 2> counts = {1, 1};
  for (size_t i = 0; i < 3 * kSampled; ++i) {
    const PointView point = view(part[i % kSampled * part.size() / kSampled]);
    const size_t side =
        (point - centres[0]).squaredNorm() < (point - centres[1]).squaredNorm() ? 0 : 1;
    centres.at(side) += (point - centres.at(side)) / ++counts.at(side);
  }
  const Eigen::VectorXf direction = centres[1] - centres[0];
  const float border = direction.dot(centres[0] + centres[1]) / 2;
  for (RankedPoint& each : part) each.first = view(each).dot(direction) - border;
  const size_t below = std::ranges::count_if(part, [](const auto& each) { return each.first < 0; });
  const size_t size = std::clamp(below, part.size() / 16, part.size() - (part.size() / 16));
  std::ranges::nth_element(part, part.begin() + static_cast<ptrdiff_t>(size));
  return size;
}

absl::StatusOr<NeighbourLists> ListForEach(size_t points, const Work& work,
                                           absl::FunctionRef<std::vector<NearPoint>(size_t)> list) {
  constexpr size_t kPointsInTask = 512;
  NeighbourLists all(points);
  const size_t tasks = CeilDivide(std::ssize(all), kPointsInTask);
  CKPT_RETURN_IF_ERROR(ParallelReduce(tasks, [&](size_t task) -> absl::StatusOr<MergeStep> {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const size_t end = std::min(points, (task + 1) * kPointsInTask);
    for (size_t point = task * kPointsInTask; point < end; ++point, work.Advance(1))
      all[point] = list(point);
    return [] {};
  }));
  return all;
}

// A search that ends in the wrong cluster would put a false island on the map. So this tries the
// neighbours of a point's neighbours, and those of a few points that were sorted next to it.
std::vector<NearPoint> Improve(const Points& points, const NeighbourLists& all, size_t point,
                               int round) {
  constexpr size_t kNeighboursAsked = 6;
  std::vector<NearPoint> best = all[point];
  const auto ask = [&](size_t other) {
    for (const NearPoint& known : all[other]) {
      const NearPoint tried{
          SquaredDistance(points[point].data(), points[known.point].data(), &points.dim),
          known.point};
      if (best.empty() || !(tried < best.back()) || tried.point == point ||
          std::ranges::count(best, tried.point, &NearPoint::point) > 0)
        continue;
      best.pop_back();
      best.insert(std::ranges::upper_bound(best, tried), tried);
    }
  };
  for (const int64_t offset : {-23, -5, 7, 29}) {
    const int64_t other = static_cast<int64_t>(point) + (offset * (round + 1));
    ask(std::clamp<int64_t>(other, 0, std::ssize(all) - 1));
  }
  for (size_t i = 0; i < std::min(kNeighboursAsked, best.size()); ++i) ask(best[i].point);
  return best;
}

class EuclideanSpace : public hnswlib::SpaceInterface<float> {
 public:
  explicit EuclideanSpace(size_t dim) : dim_(dim) {}

  size_t get_data_size() override { return dim_ * sizeof(float); }
  hnswlib::DISTFUNC<float> get_dist_func() override { return SquaredDistance; }
  void* get_dist_func_param() override { return &dim_; }

 private:
  size_t dim_;
};

}  // namespace

std::vector<uint32_t> SortByLikeness(Points& points) {
  constexpr size_t kLargestPart = 256;
  std::vector<RankedPoint> order(points.size());
  for (uint32_t point = 0; point < order.size(); ++point) order[point].second = point;
  for (std::vector<std::span<RankedPoint>> parts = {order}; !parts.empty();) {
    const std::span<RankedPoint> part = parts.back();
    parts.pop_back();
    if (part.size() <= kLargestPart) continue;
    const size_t size = SplitInTwo(points, part);
    parts.insert(parts.end(), {part.first(size), part.subspan(size)});
  }
  Points sorted{points.dim};
  sorted.values.reserve(points.values.size());
  std::vector<uint32_t> numbers(order.size());
  for (const auto& [rank, point] : order) {
    numbers[point] = static_cast<uint32_t>(sorted.size());
    sorted.values.insert(sorted.values.end(), points[point].begin(), points[point].end());
  }
  points = std::move(sorted);
  return numbers;
}

struct NeighbourIndex::Graph {
  static constexpr size_t kLinks = 12;
  static constexpr size_t kCandidates = 32;

  explicit Graph(const Points& points)
      : space(points.dim), index(&space, std::max<size_t>(1, points.size()), kLinks, kCandidates) {}

  EuclideanSpace space;
  hnswlib::HierarchicalNSW<float> index;
};

NeighbourIndex::NeighbourIndex(const Points& points)
    : points_(&points), graph_(std::make_unique<Graph>(points)) {}
NeighbourIndex::NeighbourIndex(NeighbourIndex&& other) noexcept = default;
NeighbourIndex& NeighbourIndex::operator=(NeighbourIndex&& other) noexcept = default;
NeighbourIndex::~NeighbourIndex() = default;

absl::StatusOr<NeighbourIndex> NeighbourIndex::Of(const Points& points, const Work& work) {
  NeighbourIndex made(points);
  // One thread, since the graph depends on the order in which the points arrive. They go in as many
  // thin samples, or the graph would have seams where their sorted runs meet. The first sample
  // searches widely, since it makes the links between far regions.
  const size_t passes = std::max<size_t>(1, points.size() / 4096);
  for (size_t pass = 0; pass < passes; ++pass) {
    made.graph_->index.ef_construction_ = (pass == 0 ? 12 : 1) * Graph::kCandidates;
    for (size_t point = pass; point < points.size(); point += passes) {
      CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      made.graph_->index.addPoint(points[point].data(), point);
      work.Advance(1);
    }
  }
  return made;
}

std::vector<NearPoint> NeighbourIndex::Search(std::span<const float> query, size_t count) const {
  auto found = graph_->index.searchKnn(query.data(), count);
  std::vector<NearPoint> nearest(found.size());
  for (; !found.empty(); found.pop())
    nearest[found.size() - 1] = {found.top().first, static_cast<uint32_t>(found.top().second)};
  return nearest;
}

std::vector<NearPoint> NeighbourIndex::SearchSample(std::span<const float> query,
                                                    size_t count) const {
  std::vector<NearPoint> tried;
  for (size_t point = 0; point < points_->size(); point += 1 + (points_->size() / 1024))
    tried.push_back({SquaredDistance(query.data(), (*points_)[point].data(), &points_->dim),
                     static_cast<uint32_t>(point)});
  std::vector<NearPoint> nearest(std::min(count, tried.size()));
  std::ranges::partial_sort_copy(tried, nearest);
  return nearest;
}

absl::StatusOr<NeighbourLists> NeighbourIndex::NeighboursOfAll(size_t count,
                                                               const Work& work) const {
  constexpr int kRounds = 2;
  CKPT_ASSIGN_OR_RETURN(NeighbourLists all, ListForEach(points_->size(), work, [&](size_t point) {
                          std::vector<NearPoint> near = Search((*points_)[point], count + 1);
                          std::erase_if(near,
                                        [&](const NearPoint& each) { return each.point == point; });
                          near.resize(std::min(near.size(), count));
                          return near;
                        }));
  for (int round = 0; round < kRounds; ++round) {
    CKPT_ASSIGN_OR_RETURN(all, ListForEach(all.size(), {work.stop}, [&](size_t point) {
                            return Improve(*points_, all, point, round);
                          }));
  }
  return all;
}

}  // namespace ckptscope
