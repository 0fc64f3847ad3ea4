#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/findings/checks.h"
#include "core/model/slot_names.h"
#include "core/model/variable_view.h"
#include "core/tensor/elements.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

bool IsMovingVariance(const Model& model, VariableId variable) {
  return model.meaning(variable).role == Role::kMovingStatistic &&
         IsAnyOf(WithoutNumber(LastPart(model.ShortKey(model.NameOf(variable)))).stem,
                 {"moving_variance", "running_var"});
}

void ReportNegativeVariance(Inspection& inspection, VariableId variance, const ValueRange& range) {
  const Model& model = inspection.model;
  const TensorId tensor = model.variable(variance).tensors.front();
  const Shape& shape = model.stored().tensor(tensor).shape;
  Finding finding{.kind = "negative_variance",
                  .subject = model.SubjectOf(variance),
                  .message = fmt::format("the variance goes down to {}", FormatRounded(range.min)),
                  .advice =
                      "Inference takes its square root, which gives NaN. The tensor may have been "
                      "swapped with another or averaged wrongly. Use another save, or estimate the "
                      "statistics again.",
                  .tensor = tensor};
  const auto collect = [&](const Region& region, int64_t first) {
    for (int64_t i = 0; i < region.count && finding.ids.size() < inspection.options.most_ids; ++i) {
      if (!(ToDouble(region.dtype, region.NumberAt(i)) < 0)) continue;
      if (finding.ids.empty()) finding.first_cell = IndexAt(shape, first + i);
      finding.ids.push_back(std::to_string(first + i));
    }
    return finding.ids.size() < inspection.options.most_ids;
  };
  ForEachRegion(model.stored(), tensor, WholeBox(shape), inspection.work, collect).IgnoreError();
  inspection.findings.push_back(std::move(finding));
}

// `variance` is all ones.
void CheckNeverUpdated(Inspection& inspection, const VariableView& view, VariableId variance) {
  const std::string& path = view.PathOf(variance);
  const auto beside = [&](std::initializer_list<const char*> names) -> std::optional<VariableId> {
    for (const char* name : names) {
      if (const auto found = view.checkpoint()->Find(path.substr(0, path.rfind('/') + 1) + name))
        return view.VariableAt(*found);
    }
    return std::nullopt;
  };
  const std::optional<VariableId> mean = beside({"moving_mean", "running_mean"});
  const std::optional<VariableId> beta = beside({"beta", "bias"});
  if (!mean || !beta || !inspection.RangeOf(*mean).value_or(ValueRange()).IsAll(0)) return;
  const std::optional<ValueRange> of_beta = inspection.RangeOf(*beta);
  if (!of_beta || of_beta->IsAll(0)) return;
  inspection.findings.push_back(
      {.kind = "statistics_never_updated",
       .severity = inspection.IsLearning(*beta) ? Severity::kWarning : Severity::kNote,
       .subject = inspection.model.SubjectOf(variance),
       .message = "the moving mean is still 0 and the variance 1, although the layer was trained",
       .advice =
           "Inference will not normalise as training did. Run the layer in training mode, and in "
           "TensorFlow 1 run the UPDATE_OPS with each step.",
       .tensor = inspection.model.variable(variance).tensors.front(),
       .evidence = Evidence::kDistribution});
}

}  // namespace

void CheckBatchNorm(Inspection& inspection) {
  const Model& model = inspection.model;
  std::optional<VariableView> view;  // Made only if needed, since it names every variable.
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    const auto range = IsMovingVariance(model, id) ? inspection.RangeOf(id) : std::nullopt;
    if (!range) continue;
    if (range->min < 0) ReportNegativeVariance(inspection, id, *range);
    if (range->IsAll(1) && !IsEarly(inspection.counters))
      CheckNeverUpdated(inspection, view ? *view : view.emplace(model), id);
  }
}

}  // namespace ckptscope
