#include "core/compare/history/onset.h"

#include <algorithm>

#include "core/compare/history/history_summary.h"

namespace ckptscope {
namespace {

// Saves nearly always hold the same variables, so try the same position first.
const Trace* CounterpartIn(const Snapshot& other, const Snapshot& own, const Trace& trace) {
  const size_t position = &trace - own.traces.data();
  return position < other.traces.size() && other.traces[position].path == trace.path
             ? &other.traces[position]
             : other.Find(trace.path);
}

Onset OnsetOf(const Trace& trace, Onset::Sign sign, double factor) {
  return {.sign = sign, .path = trace.path, .key = trace.key, .factor = factor};
}

std::optional<Onset> FindSuddenGrowth(const Snapshot& before, const Snapshot& now) {
  // Healthy weights can grow tenfold over a long stretch, such as the one from step 0.
  const std::optional<int64_t> from = before.Position();
  const std::optional<int64_t> to = now.Position();
  const bool is_long_stretch =
      from && to && static_cast<double>(*to) > 4 * static_cast<double>(*from);
  double most = is_long_stretch ? 100 : 10;
  std::optional<Onset> onset;
  for (const Trace& trace : now.traces) {
    const Trace* old = trace.is_matrix ? CounterpartIn(before, now, trace) : nullptr;
    // The median is a floor, which keeps out matrices that start at or near zero.
    const double floor = old != nullptr ? std::max(old->scale(), before.median_scale) : 0;
    if (floor == 0 || trace.scale() / floor < most) continue;
    most = trace.scale() / floor;
    onset = OnsetOf(trace, Onset::Sign::kGrowth, old->l2 > 0 ? trace.scale() / old->scale() : most);
  }
  return onset;
}

std::optional<Onset> FindNewOutlier(const Snapshot& before, const Snapshot& now) {
  double most = kOutlierRatio;
  std::optional<Onset> onset;
  for (const Trace& trace : now.traces) {
    const double ratio = trace.sibling_ratio.value_or(0);
    const Trace* old = ratio >= most ? CounterpartIn(before, now, trace) : nullptr;
    if (old == nullptr || old->sibling_ratio.value_or(0) >= kOutlierRatio) continue;
    most = ratio;
    onset = OnsetOf(trace, Onset::Sign::kOutlier, ratio);
  }
  return onset;
}

// An outlier drifts slowly, so it began earlier. `earlier` holds the readable saves before it, and
// loses those that it had reached.
void DateBack(const History& history, std::vector<size_t>& earlier, Onset& onset) {
  constexpr double kDriftingRatio = 3;
  for (; earlier.size() > 1; earlier.pop_back()) {
    const Trace* trace = history.snapshots[earlier.back()]->Find(onset.path);
    const double ratio = trace != nullptr ? trace->sibling_ratio.value_or(0) : 0;
    if (ratio < kDriftingRatio) return;
    onset.snapshot = earlier.back();
    onset.factor = ratio;
  }
}

}  // namespace

std::optional<Onset> FindOnset(const History& history) {
  const std::optional<BlowUp> blow_up = FindBlowUp(history);
  std::vector<size_t> readable;
  for (size_t i = 0; i < history.snapshots.size(); ++i) {
    const Snapshot& now = *history.snapshots[i];
    std::optional<Onset> onset;
    if (blow_up && blow_up->snapshot == i) {
      onset = OnsetOf(*now.Find(blow_up->path), Onset::Sign::kNonFinite, 0);
    } else if (now.problem.ok() && !readable.empty()) {
      const Snapshot& before = *history.snapshots[readable.back()];
      onset = FindSuddenGrowth(before, now);
      if (!onset) onset = FindNewOutlier(before, now);
    }
    if (onset) {
      onset->snapshot = i;
      if (onset->sign == Onset::Sign::kOutlier) DateBack(history, readable, *onset);
      if (!readable.empty()) onset->last_healthy = readable.back();
      return onset;
    }
    if (now.problem.ok()) readable.push_back(i);
  }
  return std::nullopt;
}

std::vector<size_t> FindOptimizerResets(const History& history) {
  std::vector<size_t> resets;
  const Snapshot* before = nullptr;
  for (size_t i = 0; i < history.snapshots.size(); ++i) {
    const Snapshot& now = *history.snapshots[i];
    if (!now.problem.ok()) continue;
    if (before != nullptr && WasOptimizerReset(before->counters, now.counters)) resets.push_back(i);
    before = &now;
  }
  return resets;
}

}  // namespace ckptscope
