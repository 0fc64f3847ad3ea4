#include "core/findings/findings.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/findings/checks.h"

namespace ckptscope {

std::string_view SeverityName(Severity severity) {
  return std::array{"error", "warning", "note"}.at(static_cast<size_t>(severity));
}

bool Inspection::IsReadable(VariableId variable) const {
  return std::ranges::all_of(model.variable(variable).tensors,
                             [&](TensorId tensor) { return StatisticsOf(tensor) != nullptr; });
}

bool Inspection::IsLearning(VariableId weight) const {
  return IsSettled(counters) &&
         std::ranges::any_of(model.variable(weight).slots, [&](VariableId slot) {
           const std::optional<ValueRange> range = RangeOf(slot);
           return model.meaning(slot).role == Role::kSlot && range && !range->IsAll(0);
         });
}

std::optional<ValueRange> Inspection::RangeOf(VariableId variable) const {
  ValueRange range;
  for (const TensorId tensor : model.ValuesOf(variable, {}).parts) {
    const Statistics* part = StatisticsOf(tensor);
    if (part == nullptr) return std::nullopt;
    range.count += part->count;
    range.non_finite += part->non_finite();
    if (!part->figures) continue;
    range.min = std::min(range.min, part->figures->min);
    range.max = std::max(range.max, part->figures->max);
    range.l2 = std::hypot(range.l2, part->figures->l2);
  }
  return range;
}

std::string DescribeFindings(std::span<const Finding> findings) {
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
    if (const int64_t count = std::ranges::count(findings, severity, &Finding::severity); count > 0)
      counts.push_back(Counted(count, SeverityName(severity)));
  }
  return counts.empty() ? "No problems were found in the files, values, layers, keyed tables or "
                          "optimizer state."
                        : fmt::format("The check found {}.", JoinWords(counts, "and"));
}

std::map<VariableId, const Finding*> WorstFindingOfEachWeight(const Model& model,
                                                              std::span<const Finding> findings) {
  std::map<VariableId, const Finding*> worst;
  for (const Finding& finding : findings) {
    if (!finding.tensor) continue;
    const VariableId variable = model.VariableOf(*finding.tensor);
    worst.try_emplace(model.variable(variable).slot_of.value_or(variable), &finding);
  }
  return worst;
}

absl::Status CheckOptions::CompleteStatistics(const Checkpoint& checkpoint, const Work& work) {
  known.resize(checkpoint.tensors().size());
  std::vector<TensorId> unknown;
  for (size_t i = 0; i < known.size(); ++i) {
    if (!known[i]) unknown.push_back(TensorAt(i));
  }
  return ComputeStatistics(
      checkpoint, unknown, work, [&](TensorId id, const absl::StatusOr<Statistics>& result) {
        known[IndexOf(id)] = std::make_shared<const absl::StatusOr<Statistics>>(result);
      });
}

absl::StatusOr<std::vector<Finding>> CheckModel(const Model& model, CheckOptions options,
                                                const Work& work) {
  CKPT_RETURN_IF_ERROR(options.CompleteStatistics(model.stored(), work));

  Inspection inspection{
      .model = model, .options = options, .work = work, .counters = ReadStepCounters(model)};
  for (const auto check :
       {CheckFiles, CheckValues, CheckTables, CheckOptimizer, CheckMatrices, CheckBatchNorm})
    check(inspection);
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  std::ranges::stable_sort(inspection.findings, {}, &Finding::severity);
  return std::move(inspection.findings);
}

}  // namespace ckptscope
