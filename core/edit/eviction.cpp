#include "core/edit/eviction.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/global_step.h"
#include "core/analysis/rows/rows.h"
#include "core/analysis/scan.h"
#include "core/edit/computed/repartition.h"
#include "core/edit/steps/steps.h"

namespace ckptscope {
namespace {

using Action = Step::Action;

// DeepRec sums in the type of the values.
template <typename Sum>
double HalfSquares(std::span<const double> row) {
  Sum sum = 0;
  for (const double value : row) sum += static_cast<Sum>(value) * static_cast<Sum>(value);
  return sum / 2;
}

absl::Status MeasureNorms(const Rows& rows, Extent run, std::span<double> out) {
  CKPT_ASSIGN_OR_RETURN(const RowBlock block, rows.Read(run));
  const bool is_double = rows.InfoOf(Rows::Column::kValues).dtype == DType::kFloat64;
  for (int64_t row = run.start; row < run.end(); ++row)
    out[row] = is_double ? HalfSquares<double>(block.Row(row)) : HalfSquares<float>(block.Row(row));
  return absl::OkStatus();
}

Histogram HistogramOf(std::span<const std::span<const double>> sorted, bool is_whole) {
  constexpr double kBins = 60;
  Histogram histogram{.range = {HUGE_VAL, -HUGE_VAL}};
  for (const std::span<const double> measures : sorted) {
    const auto end = std::ranges::lower_bound(measures, HUGE_VAL);
    if (end == measures.begin()) continue;
    histogram.range = {std::min(histogram.range.low, measures.front()),
                       std::max(histogram.range.high, *(end - 1))};
  }
  auto& [low, high] = histogram.range;
  if (low > high) return {};
  // Give integers bins of integer width; otherwise some bins would cover more values than others.
  const double width =
      is_whole ? std::ceil((high - low + 1) / kBins) : std::max(high - low, 1e-30) / kBins;
  const double bins = is_whole ? std::ceil((high - low + 1) / width) : kBins;
  high = low + (bins * width);
  histogram.counts.resize(static_cast<size_t>(bins));
  for (const std::span<const double> measures : sorted) {
    for (const double measure : measures) {
      if (std::isfinite(measure))
        ++histogram.counts[static_cast<size_t>(std::min((measure - low) / width, bins - 1))];
    }
  }
  return histogram;
}

}  // namespace

bool VersionsDependOn(const Model& model, VariableId variable) {
  const std::optional<TensorId> counter = model.global_step();
  return counter && model.VariableOf(*counter) == variable &&
         std::ranges::any_of(model.variables(), [](const Variable& each) {
           return each.table != nullptr && each.table->rows > 0 && !each.table->versions.empty();
         });
}

bool IsEviction(Action action) {
  return action == Action::kEvictSteps || action == Action::kEvictL2 ||
         action == Action::kEvictFrequency;
}

std::string ObstacleToEviction(const Model& model, const KeyedTable& table, Action action) {
  if (action == Action::kEvictSteps && table.versions.empty()) return "has no versions";
  if (action == Action::kEvictFrequency && table.freqs.empty()) return "has no frequencies";
  if (action == Action::kEvictL2 &&
      KindOf(model.stored().tensor(table.values.front()).dtype) != DTypeKind::kFloat)
    return "holds no floating-point rows";
  return {};
}

absl::StatusOr<std::vector<double>> MeasureRows(const Model& model, VariableId table, Action action,
                                                const Work& work) {
  const Rows rows(model, table);
  int64_t step = 0;
  if (action == Action::kEvictSteps) {
    CKPT_ASSIGN_OR_RETURN(step, GlobalStepOf(model));
  }
  std::vector<double> measures(rows.count());
  const auto measure = [&](Extent run) -> absl::Status {
    if (action == Action::kEvictL2) return MeasureNorms(rows, run, measures);
    const bool is_age = action == Action::kEvictSteps;
    CKPT_ASSIGN_OR_RETURN(
        const std::vector<int64_t> numbers,
        rows.IntegersOf(is_age ? Rows::Column::kVersions : Rows::Column::kFreqs, run));
    std::ranges::transform(numbers, measures.begin() + run.start, [&](int64_t number) {
      if (!is_age) return static_cast<double>(number);
      return number == kUnknownVersion ? 0
                                       : static_cast<double>(step) - static_cast<double>(number);
    });
    return absl::OkStatus();
  };
  CKPT_RETURN_IF_ERROR(rows.ForEachRun(action == Action::kEvictL2, work,
                                       [&](Extent run) -> absl::StatusOr<MergeStep> {
                                         CKPT_RETURN_IF_ERROR(measure(run));
                                         return [] {};
                                       }));
  return measures;
}

bool IsEvicted(Action action, double measure, double threshold) {
  if (action == Action::kEvictSteps) return measure > threshold;
  // DeepRec holds this threshold as a float.
  return measure < (action == Action::kEvictL2 ? static_cast<float>(threshold) : threshold);
}

absl::StatusOr<EvictionOutlook> EvictionOutlook::Of(const Revision& base, const Step& step,
                                                    const Work& work) {
  Editor editor(base, work);
  const Model& model = editor.model();
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> tables, SelectTables(editor, step));
  EvictionOutlook outlook;
  outlook.action_ = step.action;
  std::vector<std::span<const double>> sorted;
  for (const VariableId variable : tables) {
    CKPT_RETURN_IF_ERROR(VerifyVariable(model, variable, {work.stop}));
    Table& table = outlook.tables_.emplace_back();
    CKPT_ASSIGN_OR_RETURN(table.measures, MeasureRows(model, variable, step.action, work));
    std::ranges::replace_if(
        table.measures, [](double measure) { return std::isnan(measure); }, HUGE_VAL);
    std::ranges::sort(table.measures);
    sorted.emplace_back(table.measures);
    for (const VariableId member : editor.WithSlots({variable})) {
      const KeyedTable* own = model.variable(member).table;
      if (own == nullptr || own->rows == 0) continue;
      for (const auto* column : {&own->keys, &own->values, &own->versions, &own->freqs}) {
        for (const TensorId part : *column)
          table.bytes_per_row += static_cast<double>(model.stored().tensor(part).bytes) /
                                 static_cast<double>(own->rows);
      }
    }
  }
  outlook.histogram_ = HistogramOf(sorted, step.action != Action::kEvictL2);
  return outlook;
}

EvictionOutlook::Kept EvictionOutlook::all() const {
  return KeptAt(action_ == Action::kEvictSteps ? HUGE_VAL : -HUGE_VAL);
}

EvictionOutlook::Kept EvictionOutlook::KeptAt(double threshold) const {
  const bool keeps_low = action_ == Action::kEvictSteps;
  Kept kept;
  for (const auto& [measures, bytes_per_row] : tables_) {
    const auto border = std::ranges::partition_point(measures, [&](double measure) {
      return IsEvicted(action_, measure, threshold) != keeps_low;
    });
    const int64_t rows = keeps_low ? border - measures.begin() : measures.end() - border;
    kept.rows += rows;
    kept.bytes += std::llround(static_cast<double>(rows) * bytes_per_row);
  }
  return kept;
}

double EvictionOutlook::ThresholdEvicting(double share) const {
  const double wanted = static_cast<double>(all().rows) * (1 - share);
  double lenient = histogram_.range.low;
  double strict = histogram_.range.high;
  if (action_ == Action::kEvictSteps) std::swap(lenient, strict);
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = std::midpoint(lenient, strict);
    (static_cast<double>(KeptAt(middle).rows) >= wanted ? lenient : strict) = middle;
  }
  if (lenient <= 0) return 0;
  const double unit =
      action_ == Action::kEvictL2 ? std::pow(10, std::floor(std::log10(lenient)) - 3) : 1;
  return unit * (action_ == Action::kEvictSteps ? std::round(lenient) : std::floor(lenient / unit));
}

}  // namespace ckptscope
