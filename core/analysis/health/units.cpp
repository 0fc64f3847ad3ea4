#include "core/analysis/health/units.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include "core/analysis/matrix.h"
#include "core/tensor/elements.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

constexpr int64_t kValuesPeeked = 16;

struct UnitProfile {
  int64_t unit = 0;
  double largest = 0;
  uint64_t hash = 0;
  double first = NAN;
  bool varies = false;

  void Add(double value) {
    largest = std::max(largest, std::abs(value));
    hash = absl::HashOf(hash, std::bit_cast<uint64_t>(value));
    if (std::isnan(first)) first = value;
    varies = varies || value != first;
  }
};

using UnitProfiles = std::vector<UnitProfile>;

// Reads the values of chosen units, in blocks that fit in the cache.
class UnitReader {
 public:
  UnitReader(const TensorHandle& tensor, bool has_units_first, const Work& work)
      : tensor_(tensor), are_rows_(has_units_first), work_(work), within_(tensor.info().shape) {
    const auto* axis = are_rows_ ? within_.begin() : std::prev(within_.end());
    count_ = *axis;
    within_.erase(axis);
  }

  int64_t count() const { return count_; }
  int64_t depth() const { return ElementCount(within_); }

  // Profiles the first few values of every unit.
  absl::StatusOr<UnitProfiles> Peek() const {
    UnitProfiles units(count_);
    for (int64_t unit = 0; unit < count_; ++unit) units[unit].unit = unit;
    return Read(std::move(units), std::min(depth(), kValuesPeeked));
  }

  // Profiles all values of these units.
  absl::StatusOr<UnitProfiles> ReadWhole(UnitProfiles units) const {
    for (UnitProfile& profile : units) profile = {.unit = profile.unit};
    return Read(std::move(units), depth());
  }

  // Returns the whole profiles of those units whose every |value| is at most `limit`.
  absl::StatusOr<UnitProfiles> KeepAtMost(UnitProfiles peeked, double limit) const {
    const auto is_above = [&](const UnitProfile& profile) { return profile.largest > limit; };
    std::erase_if(peeked, is_above);
    CKPT_ASSIGN_OR_RETURN(UnitProfiles whole, ReadWhole(std::move(peeked)));
    std::erase_if(whole, is_above);
    return whole;
  }

 private:
  static constexpr int64_t kBlockValues = 64 << 10;

  absl::StatusOr<UnitProfiles> Read(UnitProfiles profiles, int64_t values_each) const {
    const int64_t together =
        are_rows_ ? std::max<int64_t>(1, kBlockValues / values_each) : kBlockValues;
    for (std::span<UnitProfile> rest = profiles; !rest.empty();) {
      const int64_t first = rest.front().unit;
      const auto end = std::ranges::lower_bound(rest, first + together, {}, &UnitProfile::unit);
      const std::span<UnitProfile> group(rest.begin(), end);
      const Extent units{first, group.back().unit - first + 1};
      const auto runs = Division::OfSize({0, values_each}, kBlockValues / units.length);
      for (int64_t run = 0; run < runs.count(); ++run) {
        for (Box& box : BoxesOfRun(within_, runs.Part(run)))
          CKPT_RETURN_IF_ERROR(AddBlock(std::move(box), units, group));
      }
      rest = rest.subspan(group.size());
    }
    return profiles;
  }

  absl::Status AddBlock(Box box, Extent units, std::span<UnitProfile> group) const {
    CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
    const int64_t each = ElementCount(box);
    box.insert(are_rows_ ? box.begin() : box.end(), units);
    CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(*tensor_.checkpoint, tensor_.id, box));
    std::vector<double> values(region.count);
    ToDoubles(region.dtype, region.numbers, values);
    for (UnitProfile& profile : group) {
      const int64_t place = profile.unit - units.start;
      for (int64_t i = 0; i < each; ++i)
        profile.Add(values[are_rows_ ? (place * each) + i : (i * units.length) + place]);
    }
    return absl::OkStatus();
  }

  const TensorHandle& tensor_;
  bool are_rows_;
  const Work& work_;
  Shape within_;  // The axes of one unit.
  int64_t count_ = 0;
};

std::vector<int64_t> NumbersOf(const UnitProfiles& profiles) {
  std::vector<int64_t> units(profiles.size());
  std::ranges::transform(profiles, units.begin(), &UnitProfile::unit);
  return units;
}

// Adam's m forgets in tens of steps and v in thousands, so m shows a unit's death long before v.
// The limit on m alone keeps one huge gradient from making every unit look dead.
absl::StatusOr<std::vector<int64_t>> UnitsWithoutGradient(const UnitQuery& query,
                                                          const Work& work) {
  const UnitReader of_m(query.m, query.has_units_first, work);
  CKPT_ASSIGN_OR_RETURN(UnitProfiles peeked, of_m.Peek());
  CKPT_ASSIGN_OR_RETURN(const UnitProfiles m,
                        of_m.KeepAtMost(std::move(peeked), 1e-4 * query.largest_m));
  CKPT_ASSIGN_OR_RETURN(const UnitProfiles v,
                        UnitReader(query.v, query.has_units_first, work).ReadWhole(m));
  std::vector<int64_t> units;
  for (size_t i = 0; i < m.size(); ++i) {
    if (m[i].largest <= 1e-3 * std::sqrt(v[i].largest)) units.push_back(m[i].unit);
  }
  return units;
}

void KeepTwins(UnitProfiles& profiles, int64_t unit_count) {
  absl::flat_hash_map<uint64_t, int> copies(profiles.size());
  for (const UnitProfile& profile : profiles) ++copies[profile.hash];
  std::erase_if(profiles, [&](const UnitProfile& profile) { return copies[profile.hash] < 2; });
  if (4 * std::ssize(profiles) < unit_count) profiles.clear();
}

}  // namespace

bool CanJudgeUnits(const Shape& shape, bool has_units_first) {
  constexpr int64_t kMostUnits = 1 << 18;
  const int64_t units = has_units_first ? shape.front() : shape.back();
  return units >= 8 && units <= kMostUnits && ElementCount(shape) / units >= 4;
}

absl::StatusOr<UnitHealth> JudgeUnits(const UnitQuery& query, const Work& work) {
  const UnitReader reader(query.weight, query.has_units_first, work);
  const double tiny_limit = 1e-4 * query.largest_weight;
  CKPT_ASSIGN_OR_RETURN(UnitProfiles peeked, reader.Peek());
  CKPT_ASSIGN_OR_RETURN(const UnitProfiles tiny, reader.KeepAtMost(peeked, tiny_limit));
  UnitHealth health{.count = reader.count(), .tiny = std::ssize(tiny)};

  std::vector<int64_t> without_gradient;
  if (query.m && query.v) {
    CKPT_ASSIGN_OR_RETURN(without_gradient, UnitsWithoutGradient(query, work));
  }
  std::ranges::set_union(NumbersOf(tiny), without_gradient, std::back_inserter(health.dead));

  // Shorter units are too often equal by chance.
  if (reader.depth() < 8) return health;
  KeepTwins(peeked, health.count);
  CKPT_ASSIGN_OR_RETURN(UnitProfiles twins, reader.ReadWhole(std::move(peeked)));
  std::erase_if(
      twins, [&](const UnitProfile& unit) { return !unit.varies || unit.largest <= tiny_limit; });
  KeepTwins(twins, health.count);
  health.twins = NumbersOf(twins);
  return health;
}

}  // namespace ckptscope
