#include "core/embeddings/umap_layout.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>
#include <random>

#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/status.h"

namespace ckptscope {
namespace {

// The similarity at a distance d on the map is 1 / (1 + a d²). This is the paper's curve for a
// min_dist of 0.2, where its exponent is 1 and so needs no pow().
constexpr float kCurveA = 1.26F;
constexpr float kLongestStep = 4;

struct Edge {
  uint32_t to = 0;
  float weight = 0;
};
using FuzzyGraph = std::vector<std::vector<Edge>>;

// The nearest neighbour gets the weight 1, and all the weights add up to log₂ of their number.
std::vector<Edge> WeighNeighbours(std::span<const NearPoint> neighbours) {
  if (neighbours.empty()) return {};
  Eigen::ArrayXf beyond(neighbours.size());
  for (Eigen::Index i = 0; i < beyond.size(); ++i)
    beyond[i] = neighbours[i].distance - neighbours.front().distance;
  const float wanted = std::log2(static_cast<float>(neighbours.size() + 1));
  const float widest = std::max(beyond.maxCoeff(), 1e-30F);
  float low = 1e-3F * widest;
  float high = 10 * widest;
  for (int step = 0; step < 12; ++step) {
    const float middle = std::sqrt(low) * std::sqrt(high);
    ((-beyond / middle).exp().sum() > wanted ? high : low) = middle;
  }
  std::vector<Edge> edges(neighbours.size());
  for (size_t i = 0; i < edges.size(); ++i)
    edges[i] = {neighbours[i].point, std::exp(-beyond[static_cast<Eigen::Index>(i)] / high)};
  return edges;
}

// Joins the two directions of each edge as a fuzzy union.
FuzzyGraph MakeFuzzyGraph(NeighbourLists neighbours) {
  FuzzyGraph directed(neighbours.size());
  ParallelFor(neighbours.size(),
              [&](size_t point) { directed[point] = WeighNeighbours(neighbours[point]); });
  neighbours = {};
  FuzzyGraph graph = directed;
  for (uint32_t from = 0; from < directed.size(); ++from) {
    for (const auto& [to, weight] : directed[from]) {
      const size_t back = std::ranges::find(directed[to], from, &Edge::to) - directed[to].begin();
      if (back == directed[to].size()) {
        graph[to].push_back({from, weight});
      } else {
        graph[to][back].weight += weight * (1 - graph[to][back].weight);
      }
    }
  }
  // A copy lies in memory in the order in which the epochs read it.
  return {graph.begin(), graph.end()};
}

void ForEachPoint(size_t count, const auto& body) {
  constexpr size_t kPointsInTask = 1024;
  ParallelFor(CeilDivide(static_cast<int64_t>(count), kPointsInTask), [&](size_t task) {
    const size_t end = std::min(count, (task + 1) * kPointsInTask);
    for (size_t point = task * kPointsInTask; point < end; ++point) body(point);
  });
}

// Centres the places, and scales them to the spread that the layout starts from.
void Standardize(std::vector<MapPoint>& places) {
  constexpr float kSpread = 4;
  Eigen::Map<Eigen::Matrix2Xf> all(&places.front().x, 2, std::ssize(places));
  all.colwise() -= all.cast<double>().rowwise().mean().cast<float>().eval();
  const float spread = all.norm() / std::sqrt(static_cast<float>(all.size()));
  if (spread > 0) all *= kSpread / spread;
}

// Averages each place with its neighbours' many times. Like the paper's spectral start, this
// gathers each cluster in one spot, which principal components alone do not.
void Smooth(const FuzzyGraph& graph, int rounds, std::vector<MapPoint>& places) {
  std::vector<MapPoint> next(places.size());
  for (int round = 0; round < rounds; ++round) {
    ForEachPoint(places.size(), [&](size_t point) {
      MapPoint sum = places[point];
      float total = 1;
      for (const auto& [to, weight] : graph[point]) {
        sum = {sum.x + (weight * places[to].x), sum.y + (weight * places[to].y)};
        total += weight;
      }
      next[point] = {sum.x / total, sum.y / total};
    });
    places.swap(next);
  }
}

// One pass of stochastic gradient descent. Each point moves against where the others were when the
// epoch began, so the points can move in parallel and in any order.
class Epoch {
 public:
  Epoch(const std::vector<MapPoint>& places, int number, float rate, std::mt19937_64& random)
      : places_(places),
        number_(static_cast<float>(number)),
        rate_(rate),
        salt_(random()),
        others_(std::min(places.size(), kMostOthers) + kRepelling, 2) {
    for (Eigen::Index i = 0; i < others_.rows(); ++i) {
      const MapPoint other = places[random() % places.size()];
      others_.row(i) << other.x, other.y;
    }
  }

  MapPoint Move(size_t point, std::span<const Edge> edges) const {
    constexpr float kNegativesForEachEdge = 10;
    MapPoint place = places_[point];
    // An edge takes part in a share of the epochs that equals its weight. These are listed first,
    // since a branch on it could not be predicted.
    std::array<uint32_t, kMostPulls + 1> pulling{};
    size_t pulls = 0;
    for (const auto& [to, weight] : edges) {
      pulling[std::min(pulls, kMostPulls)] = to;
      pulls += static_cast<int>((number_ + 1) * weight) - static_cast<int>(number_ * weight);
    }
    pulls = std::min(pulls, kMostPulls);
    for (const uint32_t to : std::span(pulling).first(pulls)) {
      const float dx = place.x - places_[to].x;
      const float dy = place.y - places_[to].y;
      const float pull = rate_ * 2 * kCurveA / (1 + (kCurveA * ((dx * dx) + (dy * dy))));
      place = {place.x - (pull * dx), place.y - (pull * dy)};
    }
    // The negative samples are a random run of a random list, so that they load as vectors.
    const auto first = static_cast<Eigen::Index>((((point + salt_) * 0x9E3779B97F4A7C15U) >> 32) %
                                                 (others_.rows() - kRepelling));
    const Batch dx = place.x - others_.col(0).segment<kRepelling>(first);
    const Batch dy = place.y - others_.col(1).segment<kRepelling>(first);
    const Batch squares = dx.square() + dy.square();
    const Batch push = 2 / ((0.001F + squares) * (1 + (kCurveA * squares)));
    const float share = rate_ * static_cast<float>(pulls) * kNegativesForEachEdge / kRepelling;
    Eigen::Vector2f step((push * dx).min(kLongestStep).max(-kLongestStep).sum(),
                         (push * dy).min(kLongestStep).max(-kLongestStep).sum());
    // A point that is thrown far out of a crowd is pulled back only weakly, so the step is limited.
    step *= std::min(share, rate_ * kLongestStep / std::max(step.norm(), 1e-9F));
    // A slight pull to the middle keeps clusters that share no edge from drifting far apart.
    const float kept = 1 - (0.01F * rate_);
    return {(kept * place.x) + step.x(), (kept * place.y) + step.y()};
  }

 private:
  static constexpr size_t kMostPulls = 31;
  static constexpr int kRepelling = 32;
  static constexpr size_t kMostOthers = 1 << 15;
  using Batch = Eigen::Array<float, kRepelling, 1>;

  const std::vector<MapPoint>& places_;
  float number_;
  float rate_;
  uint64_t salt_;
  Eigen::ArrayX2f others_;
};

// A smaller graph of the same shape, in which a point and its neighbours are one group.
struct CoarseGraph {
  explicit CoarseGraph(const FuzzyGraph& fine) : group_of(fine.size(), kNone) {
    const auto is_free = [&](const Edge& edge) { return group_of[edge.to] == kNone; };
    for (uint32_t point = 0; point < fine.size(); ++point) {
      const std::vector<Edge>& edges = fine[point];
      if (group_of[point] != kNone || 2 * std::ranges::count_if(edges, is_free) < std::ssize(edges))
        continue;
      group_of[point] = static_cast<uint32_t>(founders.size());
      founders.push_back(point);
      for (const Edge& edge : edges) {
        if (is_free(edge)) group_of[edge.to] = group_of[point];
      }
    }
    // Most neighbours of a point that is left over have a group.
    for (uint32_t point = 0; point < fine.size(); ++point) {
      if (group_of[point] == kNone)
        group_of[point] = group_of[std::ranges::find_if_not(fine[point], is_free)->to];
    }
    graph.resize(founders.size());
    for (uint32_t point = 0; point < fine.size(); ++point) {
      for (const auto& [to, weight] : fine[point]) {
        if (group_of[to] != group_of[point])
          graph[group_of[point]].push_back({group_of[to], weight});
      }
    }
    ParallelFor(graph.size(),
                [&](size_t group) { graph[group] = Strongest(std::move(graph[group])); });
  }

  static std::vector<Edge> Strongest(std::vector<Edge> edges) {
    constexpr size_t kMostEdges = 12;
    std::ranges::stable_sort(edges, {}, &Edge::to);
    std::vector<Edge> sums;
    for (const Edge& edge : edges) {
      if (sums.empty() || sums.back().to != edge.to) sums.push_back({edge.to, 0});
      sums.back().weight += edge.weight;
    }
    std::ranges::stable_sort(sums, std::greater<>(), &Edge::weight);
    sums.resize(std::min(sums.size(), kMostEdges));
    const float strongest = sums.empty() ? 1 : std::max(sums.front().weight, 1e-9F);
    for (Edge& edge : sums) edge.weight /= strongest;
    return sums;
  }

  static constexpr uint32_t kNone = UINT32_MAX;
  std::vector<uint32_t> group_of;
  std::vector<uint32_t> founders;  // The first point of each group.
  FuzzyGraph graph;
};

// A large graph starts from the layout of its coarse graph, since gradient descent cannot undo a
// fold that is many edges wide.
// NOLINTNEXTLINE(misc-no-recursion): each level has less than half the points.
absl::Status LayOutGraph(const FuzzyGraph& graph, std::mt19937_64& random,
                         std::vector<MapPoint>& places, absl::FunctionRef<void(double)> on_epoch,
                         const Work& work) {
  constexpr size_t kMostWithoutCoarse = 2000;
  const bool is_small = places.size() <= 30'000;
  const int epochs = is_small ? 500 : 150;
  const double first_rate = is_small ? 0.6 : 0.2;
  const std::optional<CoarseGraph> coarse =
      places.size() > kMostWithoutCoarse ? std::optional(CoarseGraph(graph)) : std::nullopt;
  if (coarse && 2 * coarse->founders.size() < places.size()) {
    std::vector<MapPoint> of_groups;
    for (const uint32_t founder : coarse->founders) of_groups.push_back(places[founder]);
    CKPT_RETURN_IF_ERROR(LayOutGraph(coarse->graph, random, of_groups, [](double) {}, work));
    for (size_t point = 0; point < places.size(); ++point)
      places[point] = of_groups[coarse->group_of[point]];
    Smooth(graph, 10, places);
  } else {
    Smooth(graph, 30, places);
    Standardize(places);
  }
  // Points in the very same place could never push each other apart.
  const auto jitter = [&] { return static_cast<float>(random() % 1000) * 1e-4F; };
  for (MapPoint& place : places) place = {place.x + jitter(), place.y + jitter()};
  std::vector<MapPoint> next(places.size());

  for (int number = 0; number < epochs; ++number) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const double done = 1.0 * number / epochs;
    const Epoch epoch(places, number, static_cast<float>(first_rate * (1 - done) * (1 - done)),
                      random);
    ForEachPoint(places.size(),
                 [&](size_t point) { next[point] = epoch.Move(point, graph[point]); });
    places.swap(next);
    on_epoch(done);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status LayOutUmap(NeighbourLists neighbours, uint64_t seed, std::vector<MapPoint>& places,
                        absl::FunctionRef<void(double)> on_epoch, const Work& work) {
  if (places.empty()) return absl::OkStatus();
  std::mt19937_64 random(seed);
  return LayOutGraph(MakeFuzzyGraph(std::move(neighbours)), random, places, on_epoch, work);
}

MapPoint PlaceAmong(std::span<const NearPoint> neighbours, std::span<const MapPoint> places) {
  const float nearest = neighbours.front().distance;
  MapPoint place = places[neighbours.front().point];
  if (nearest == 0) return place;
  // A plain mean could fall between two clusters, so neighbours that are far on the map count less.
  for (int round = 0; round < 3; ++round) {
    MapPoint sum{0, 0};
    float total = 0;
    for (const auto& [distance, point] : neighbours) {
      const float dx = place.x - places[point].x;
      const float dy = place.y - places[point].y;
      const float likeness = (nearest / distance) * (nearest / distance);
      const float weight = likeness * likeness / (0.02F + (dx * dx) + (dy * dy));
      sum = {sum.x + (weight * places[point].x), sum.y + (weight * places[point].y)};
      total += weight;
    }
    place = {sum.x / total, sum.y / total};
  }
  return place;
}

}  // namespace ckptscope
