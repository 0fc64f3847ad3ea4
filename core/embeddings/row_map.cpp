#include "core/embeddings/row_map.h"

#include <algorithm>
#include <atomic>
#include <chrono>

#include <absl/container/flat_hash_map.h>

#include "core/analysis/wide_sum.h"
#include "core/base/status.h"
#include "core/embeddings/map_landmarks.h"
#include "core/embeddings/principal_axes.h"

namespace ckptscope {
namespace {

constexpr int64_t kValuesToFit = 1 << 19;

// Holds all the numbers, unless that would be many times as wide as the middle ones need.
Interval RangeOfMost(std::vector<float>& numbers, Interval all) {
  if (numbers.empty()) return {-1, 1};
  std::ranges::sort(numbers);
  const size_t tail = (numbers.size() + 80) / 100;
  const double low = numbers[tail];
  const double high = numbers[numbers.size() - 1 - tail];
  const double reach = high > low ? 4 * (high - low) : HUGE_VAL;
  const Interval range{all.low < low - reach ? low - (reach / 8) : all.low,
                       all.high > high + reach ? high + (reach / 8) : all.high};
  const double unit = std::max(1.0, std::abs(range.low));
  return range.high > range.low ? range : Interval{range.low - unit, range.low + unit};
}

std::array<Interval, 2> BoundsOf(const RowMap& map) {
  constexpr size_t kSampled = 20'000;
  std::array<Interval, 2> bounds;
  for (size_t axis = 0; axis < 2; ++axis) {
    Interval all{HUGE_VAL, -HUGE_VAL};
    std::vector<float> sample;
    size_t seen = 0;
    for (const std::vector<MapPoint>& side : map.places) {
      for (const MapPoint& place : side) {
        if (!place.is_placed()) continue;
        const float number = axis == 0 ? place.x : place.y;
        all = {std::min<double>(all.low, number), std::max<double>(all.high, number)};
        ++seen;
        if (seen < kSampled || seen % 64 == 0) sample.push_back(number);
      }
    }
    bounds.at(axis) = RangeOfMost(sample, all);
  }
  return bounds;
}

RowMap PreviewOf(RowMap map) {
  map.bounds = BoundsOf(map);
  return map;
}

RowMap EmptyMap(const RowSet& set, MapMethod method) {
  RowMap map{.method = method};
  map.places.resize(set.sides().size());
  for (std::vector<MapPoint>& side : map.places) side.resize(set.size());
  return map;
}

int64_t RowsToFit(int64_t dim) { return std::clamp<int64_t>(kValuesToFit / dim, 8, 10'000); }

absl::Status ProjectRows(const RowSet& set, const PrincipalAxes& axes,
                         std::span<const int64_t> rows, RowMap& map) {
  for (size_t side = 0; side < map.places.size(); ++side) {
    CKPT_ASSIGN_OR_RETURN(const std::vector<double> values, set.Read(side, rows));
    for (size_t i = 0; i < rows.size(); ++i)
      map.places[side][rows[i]] = axes.Project(std::span(values).subspan(i * set.dim(), set.dim()));
  }
  return absl::OkStatus();
}

absl::StatusOr<RowMap> MapByPca(const RowSet& set, const MapOptions& options, const Work& work) {
  const std::vector<int64_t> sample = set.Sample(RowsToFit(set.dim()));
  std::vector<double> values;
  for (size_t side = 0; side < set.sides().size(); ++side) {
    CKPT_ASSIGN_OR_RETURN(const std::vector<double> own, set.Read(side, sample));
    values.insert(values.end(), own.begin(), own.end());
  }
  CKPT_ASSIGN_OR_RETURN(const PrincipalAxes axes, PrincipalAxes::Fit(values, set.dim(), work));
  RowMap map = EmptyMap(set, MapMethod::kPca);
  map.variance_shares = axes.variance_shares;
  if (options.preview && set.size() > 30 * std::ssize(sample)) {
    CKPT_RETURN_IF_ERROR(ProjectRows(set, axes, sample, map));
    options.preview(PreviewOf(map));
  }
  work.Expect(set.size());
  CKPT_RETURN_IF_ERROR(set.ForEachRun(
      work, [&](std::span<const int64_t> rows) { return ProjectRows(set, axes, rows, map); }));
  return map;
}

// A row scaled to length 1.
struct Direction {
  std::vector<float> values;  // Empty if the row is zero or not finite.
  bool is_zero = false;

  explicit Direction(std::span<const double> row) {
    const double norm = NormOf(row);
    is_zero = norm == 0;
    if (is_zero || !std::isfinite(norm)) return;
    values.resize(row.size());
    for (size_t i = 0; i < row.size(); ++i) values[i] = static_cast<float>(row[i] / norm);
  }

  // Whether the cosine is below 0.7.
  bool IsFarFrom(const Direction& other) const {
    return values.size() != other.values.size() ||
           std::transform_reduce(values.begin(), values.end(), other.values.begin(), 0.0F) < 0.7F;
  }
};

// The distance within which nine points in ten have all their neighbours.
float UsualReachOf(const NeighbourLists& neighbours) {
  std::vector<float> reaches = {0};
  for (const std::vector<NearPoint>& near : neighbours) {
    if (!near.empty()) reaches.push_back(near.back().distance);
  }
  const auto usual = reaches.begin() + (std::ssize(reaches) * 9 / 10);
  std::ranges::nth_element(reaches, usual);
  return *usual;
}

class UmapMaker {
 public:
  UmapMaker(const RowSet& set, const MapOptions& options, const Work& work)
      : set_(set), options_(options), work_(work), map_(EmptyMap(set, MapMethod::kUmap)) {}

  absl::StatusOr<RowMap> Make() && {
    constexpr size_t kNeighbours = 15;
    CKPT_RETURN_IF_ERROR(ReadSample());
    const std::vector<uint32_t> numbers = SortByLikeness(points_);
    for (Member& member : members_) member.point = numbers[member.point];
    const auto points = static_cast<int64_t>(points_.size());
    work_.Expect((3 * points) + set_.size());
    CKPT_ASSIGN_OR_RETURN(const NeighbourIndex index, NeighbourIndex::Of(points_, work_));
    CKPT_ASSIGN_OR_RETURN(auto neighbours, index.NeighboursOfAll(kNeighbours - 1, work_));
    usual_reach_ = UsualReachOf(neighbours);
    CKPT_RETURN_IF_ERROR(StartFromPca());
    int64_t reported = 0;
    const auto on_epoch = [&](double done) {
      const auto now = static_cast<int64_t>(done * static_cast<double>(points));
      work_.Advance(now - std::exchange(reported, now));
      OfferPreview();
    };
    CKPT_RETURN_IF_ERROR(
        LayOutUmap(std::move(neighbours), options_.seed, places_, on_epoch, work_));
    CopyPlaces();
    const std::array<Interval, 2> bounds = BoundsOf(map_);
    const auto outside = [](Interval range) {
      return static_cast<float>(range.low - ((range.high - range.low) / 12));
    };
    if (set_.is_pair()) landmarks_ = MapLandmarks(points_, places_);
    corner_ = {outside(bounds[0]), outside(bounds[1])};
    CKPT_RETURN_IF_ERROR(set_.ForEachRun(
        work_, [&](std::span<const int64_t> rows) { return PlaceOthers(index, rows); }));
    map_.zero_rows = zero_rows_;
    return std::move(map_);
  }

 private:
  struct Member {
    int64_t row;
    uint32_t side;
    uint32_t point;
  };

  Direction DirectionIn(std::span<const double> values, size_t row) const {
    return Direction(values.subspan(row * set_.dim(), set_.dim()));
  }

  // A row of B is a point of its own only if it is far from where it was in A; MapLandmarks places
  // the others. Equal rows share a point, since a crowd of them would fill each other's lists of
  // neighbours.
  absl::Status ReadSample() {
    constexpr int64_t kMostValues = 16 << 20;
    const std::vector<int64_t> sample =
        set_.Sample(std::clamp<int64_t>(kMostValues / set_.dim(), 1, options_.most_laid_out));
    map_.laid_out = std::ssize(sample);
    points_.dim = set_.dim();
    points_.values.reserve(sample.size() * points_.dim);
    absl::flat_hash_map<size_t, uint32_t> point_of_hash;
    const auto add = [&](uint32_t side, int64_t row, const std::vector<float>& values) {
      if (values.empty()) return;
      const auto [found, is_new] =
          point_of_hash.try_emplace(absl::Hash<std::vector<float>>()(values), points_.size());
      if (is_new) points_.values.insert(points_.values.end(), values.begin(), values.end());
      members_.push_back({row, side, found->second});
    };
    const size_t run = RowsToFit(set_.dim());
    for (size_t first = 0; first < sample.size(); first += run) {
      CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
      const auto rows = std::span(sample).subspan(first, std::min(run, sample.size() - first));
      CKPT_ASSIGN_OR_RETURN(const std::vector<double> of_a, set_.Read(0, rows));
      CKPT_ASSIGN_OR_RETURN(const std::vector<double> of_b,
                            set_.is_pair() ? set_.Read(1, rows) : of_a);
      for (size_t i = 0; i < rows.size(); ++i) {
        const Direction a = DirectionIn(of_a, i);
        add(0, rows[i], a.values);
        if (const Direction b = DirectionIn(of_b, i); b.IsFarFrom(a)) add(1, rows[i], b.values);
      }
    }
    return absl::OkStatus();
  }

  absl::Status StartFromPca() {
    const size_t step = 1 + (points_.size() / RowsToFit(set_.dim()));
    std::vector<double> values;
    for (size_t point = 0; point < points_.size(); point += step)
      values.insert(values.end(), points_[point].begin(), points_[point].end());
    CKPT_ASSIGN_OR_RETURN(const PrincipalAxes axes, PrincipalAxes::Fit(values, points_.dim, work_));
    for (size_t point = 0; point < points_.size(); ++point) {
      values.assign(points_[point].begin(), points_[point].end());
      places_.push_back(axes.Project(values));
    }
    return absl::OkStatus();
  }

  void CopyPlaces() {
    for (const Member& member : members_)
      map_.places[member.side][member.row] = places_[member.point];
  }

  void OfferPreview() {
    using Clock = std::chrono::steady_clock;
    if (!options_.preview || Clock::now() < next_preview_) return;
    const Clock::time_point start = Clock::now();
    CopyPlaces();
    options_.preview(PreviewOf(map_));
    next_preview_ = Clock::now() + std::max<Clock::duration>(std::chrono::milliseconds(200),
                                                             10 * (Clock::now() - start));
  }

  MapPoint PlaceNew(const NeighbourIndex& index, std::span<const float> point) const {
    constexpr size_t kNeighbours = 12;
    std::vector<NearPoint> near = index.Search(point, kNeighbours);
    if (near.empty()) return {1, 1};  // The sample had no row with a direction.
    if (near.front().distance > usual_reach_)
      near = std::min(near, index.SearchSample(point, kNeighbours));
    return PlaceAmong(near, places_);
  }

  absl::Status PlaceOthers(const NeighbourIndex& index, std::span<const int64_t> rows) {
    std::vector<double> of_a;
    for (size_t side = 0; side < map_.places.size(); ++side) {
      CKPT_ASSIGN_OR_RETURN(std::vector<double> values, set_.Read(side, rows));
      for (size_t i = 0; i < rows.size(); ++i) {
        MapPoint& place = map_.places[side][rows[i]];
        if (place.is_placed()) continue;
        const Direction direction = DirectionIn(values, i);
        if (direction.is_zero) {
          place = corner_;
          zero_rows_ += side == set_.HomeOf(rows[i]) ? 1 : 0;
        }
        if (direction.values.empty()) continue;
        if (const Direction before = side == 1 ? DirectionIn(of_a, i) : Direction({});
            !direction.IsFarFrom(before)) {
          place = landmarks_.Shift(map_.places[0][rows[i]], before.values, direction.values);
        } else {
          place = PlaceNew(index, direction.values);
        }
      }
      of_a = std::move(values);
    }
    return absl::OkStatus();
  }

  const RowSet& set_;
  const MapOptions& options_;
  const Work& work_;
  RowMap map_;
  Points points_;
  std::vector<Member> members_;
  std::vector<MapPoint> places_;  // Of the points.
  float usual_reach_ = 0;
  MapLandmarks landmarks_;
  MapPoint corner_;
  std::atomic<int64_t> zero_rows_ = 0;
  std::chrono::steady_clock::time_point next_preview_;
};

}  // namespace

MapPoint RowMap::PlaceOf(int64_t row, float towards_b) const {
  const MapPoint a = places.front()[row];
  const MapPoint b = places.back()[row];
  if (!a.is_placed() || !b.is_placed()) return a.is_placed() ? a : b;
  return {a.x + (towards_b * (b.x - a.x)), a.y + (towards_b * (b.y - a.y))};
}

absl::StatusOr<RowMap> MapRows(const RowSet& set, const MapOptions& options, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(RowMap map, options.method == MapMethod::kPca
                                        ? MapByPca(set, options, work)
                                        : UmapMaker(set, options, work).Make());
  map.bounds = BoundsOf(map);
  for (int64_t row = 0; row < set.size(); ++row)
    map.unplaced_rows += map.PlaceOf(row, 0).is_placed() ? 0 : 1;
  return map;
}

}  // namespace ckptscope
