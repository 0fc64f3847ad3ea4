#include <algorithm>

#include <fmt/format.h>

#include "core/analysis/adam.h"
#include "core/analysis/health/matrices.h"
#include "core/analysis/health/units.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/findings/checks.h"
#include "core/tensor/joined.h"

namespace ckptscope {
namespace {

// A matrix that is whole, finite and not constant. Any other has a finding already.
struct JudgedMatrix {
  VariableId variable;
  ValueRange range;
  Family family = Family::kNone;
  bool has_no_gradient = false;
  std::optional<UnitHealth> units;
};

// What Adam's moments say about the save as a whole.
struct MomentFacts {
  double largest_m = 0;
  bool is_any_v_set = false;
};

MomentFacts FactsOfMoments(const Inspection& inspection) {
  MomentFacts facts;
  for (size_t i = 0; i < inspection.model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    const std::string_view slot = inspection.model.meaning(id).slot;
    const auto range = slot == "m" || slot == "v" ? inspection.RangeOf(id) : std::nullopt;
    if (!range) continue;
    if (slot == "m") facts.largest_m = std::max(facts.largest_m, range->largest());
    if (slot == "v" && range->largest() > 0) facts.is_any_v_set = true;
  }
  return facts;
}

std::vector<JudgedMatrix> FindMatrices(const Inspection& inspection) {
  const Model& model = inspection.model;
  std::vector<JudgedMatrix> matrices;
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    const auto range = IsMatrix(model, id) ? inspection.RangeOf(id) : std::nullopt;
    const Shape& shape = model.stored().tensor(model.variable(id).tensors.front()).shape;
    if (range && range->count == ElementCount(shape) && range->non_finite == 0 &&
        range->min < range->max)
      matrices.push_back({id, *range, FamilyOf(model.NameOf(id), shape)});
  }
  return matrices;
}

TensorHandle WholeValuesOf(const Model& model, VariableId variable) {
  const Join join = model.ValuesOf(variable, {});
  if (join.parts.size() == 1) return {model.shared_stored(), join.parts.front()};
  return {JoinTensors(model.shared_stored(), {join}), TensorAt(0)};
}

// Fills in what needs the slots and the values.
void Examine(const Inspection& inspection, const MomentFacts& moments, JudgedMatrix& matrix) {
  const Model& model = inspection.model;
  UnitQuery query{.weight = WholeValuesOf(model, matrix.variable),
                  .has_units_first = model.meaning(matrix.variable).has_units_first,
                  .largest_weight = matrix.range.largest(),
                  .largest_m = moments.largest_m};
  const Shape& shape = query.weight.info().shape;

  const std::optional<AdamSlots> slots = FindAdamSlots(model, matrix.variable);
  if (slots && moments.is_any_v_set && IsSettled(inspection.counters)) {
    const ValueRange m = inspection.RangeOf(slots->m).value_or(ValueRange());
    const ValueRange v = inspection.RangeOf(slots->v).value_or(ValueRange());
    matrix.has_no_gradient = m.IsAll(0) && v.IsAll(0);
    const bool are_whole = m.count == matrix.range.count && v.count == matrix.range.count;
    if (are_whole && m.non_finite + v.non_finite == 0 && !matrix.has_no_gradient) {
      query.m = WholeValuesOf(model, slots->m);
      query.v = WholeValuesOf(model, slots->v);
      if (query.m.info().shape != shape || query.v.info().shape != shape) query.m = {};
    }
  }

  const std::string_view name = model.NameOf(matrix.variable);
  if (IsEmbeddingName(name) || name.find("depthwise") != std::string_view::npos ||
      !CanJudgeUnits(shape, query.has_units_first))
    return;
  if (absl::StatusOr<UnitHealth> units = JudgeUnits(query, inspection.work); units.ok())
    matrix.units = *std::move(units);
}

void AddFinding(Inspection& inspection, const JudgedMatrix& matrix, Finding finding,
                std::span<const int64_t> units = {}) {
  finding.subject = inspection.model.SubjectOf(matrix.variable);
  finding.tensor = inspection.model.variable(matrix.variable).tensors.front();
  for (const int64_t unit : units) finding.ids.push_back(std::to_string(unit));
  inspection.findings.push_back(std::move(finding));
}

void ReportScaleOutliers(Inspection& inspection, std::span<const JudgedMatrix> matrices) {
  // Weight decay can shrink a healthy layer more than training grows one.
  constexpr double kCollapsedRatio = 0.01;
  std::vector<FamilyValue> scales;
  for (const JudgedMatrix& matrix : matrices)
    scales.push_back({matrix.family, matrix.range.scale()});
  const std::vector<std::optional<double>> medians = FamilyMedians(scales);
  for (size_t i = 0; i < matrices.size(); ++i) {
    const double median = medians[i].value_or(scales[i].value);
    const double ratio = scales[i].value / median;
    const bool is_large = ratio >= kOutlierRatio;
    if (!is_large && !(ratio <= kCollapsedRatio)) continue;
    AddFinding(
        inspection, matrices[i],
        {.kind = "scale_outlier",
         .severity = Severity::kWarning,
         .message = fmt::format("its scale is {} times {} than its siblings' (RMS {} against {})",
                                FormatFactor(is_large ? ratio : 1 / ratio),
                                is_large ? "larger" : "smaller", FormatRounded(scales[i].value),
                                FormatRounded(median)),
         .advice = is_large
                       ? "This layer has blown up, or was initialised at the wrong scale. Find the "
                         "save where it grew in the run's history, resume from the one before, and "
                         "lower the learning rate or clip the gradients."
                       : "This layer has collapsed, and passes almost no signal. Check its "
                         "initializer and weight decay, and whether it was restored.",
         .evidence = Evidence::kDistribution});
  }
}

void ReportDeadUnits(Inspection& inspection, std::span<const JudgedMatrix> matrices) {
  std::vector<FamilyValue> shares;
  for (const JudgedMatrix& matrix : matrices)
    shares.push_back(matrix.units ? FamilyValue{matrix.family, matrix.units->dead_share()}
                                  : FamilyValue{});
  const std::vector<std::optional<double>> medians = FamilyMedians(shares);
  for (size_t i = 0; i < matrices.size(); ++i) {
    const std::optional<UnitHealth>& units = matrices[i].units;
    if (!units) continue;
    if (inspection.options.on_dead_share)
      inspection.options.on_dead_share(matrices[i].variable, shares[i].value);
    if (shares[i].value < 0.5) continue;
    // Working models often have dead units, so warn only if the layer is lost or stands out.
    const int64_t dead = std::ssize(units->dead);
    const bool is_alarming = dead == units->count || medians[i].value_or(1) <= 0.1;
    const bool are_tiny = 2 * units->tiny >= dead;
    AddFinding(
        inspection, matrices[i],
        {.kind = "dead_units",
         .severity = is_alarming ? Severity::kWarning : Severity::kNote,
         .message =
             fmt::format("{} of {} are dead ({}): {}", FormatCount(dead),
                         Counted(units->count, "unit"), FormatShare(dead, units->count),
                         are_tiny ? "their weights are near zero" : "no gradient reaches them"),
         .advice = "Dead units add nothing to the model. If the layer was not pruned, try a lower "
                   "learning rate or an activation such as GELU, and initialise these units again.",
         .evidence = are_tiny ? Evidence::kUnitNorms : Evidence::kOptimizer},
        units->dead);
  }
}

void ReportGradientAndTwins(Inspection& inspection, const JudgedMatrix& matrix) {
  if (matrix.has_no_gradient) {
    AddFinding(
        inspection, matrix,
        {.kind = "no_gradient",
         .severity = Severity::kWarning,
         .message = "it gets no gradient: its m and v are all zero, while other weights train",
         .advice = "The loss does not depend on this weight. Look for an unused output, a stopped "
                   "gradient or a saturated activation after it.",
         .evidence = Evidence::kOptimizer});
  }
  if (!matrix.units || matrix.units->twins.empty()) return;
  AddFinding(
      inspection, matrix,
      {.kind = "duplicate_units",
       .severity = inspection.IsLearning(matrix.variable) ? Severity::kWarning : Severity::kNote,
       .message = fmt::format("{} of {} are exact copies of another unit",
                              FormatCount(std::ssize(matrix.units->twins)),
                              Counted(matrix.units->count, "unit")),
       .advice =
           "Equal units can get equal gradients and stay equal, so the layer is narrower than "
           "it looks. Use a random initializer, or add noise to copied units.",
       .evidence = Evidence::kHeatMap},
      matrix.units->twins);
}

}  // namespace

void CheckMatrices(Inspection& inspection) {
  std::vector<JudgedMatrix> matrices = FindMatrices(inspection);
  const MomentFacts moments = FactsOfMoments(inspection);
  ParallelFor(matrices.size(), [&](size_t i) { Examine(inspection, moments, matrices[i]); });
  ReportScaleOutliers(inspection, matrices);
  ReportDeadUnits(inspection, matrices);
  for (const JudgedMatrix& matrix : matrices) ReportGradientAndTwins(inspection, matrix);
}

}  // namespace ckptscope
