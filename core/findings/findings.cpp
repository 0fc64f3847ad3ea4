#include "core/findings/findings.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/findings/checks.h"

namespace ckptscope {

std::string_view SeverityName(Severity severity) {
  return std::array{"error", "warning", "note"}.at(static_cast<size_t>(severity));
}

std::string NoteOnNoChecksums(const Format& format) {
  return fmt::format("The {} format has no checksums, so damaged values may go unnoticed.",
                     format.title);
}

bool Inspection::IsReadable(VariableId variable) const {
  return std::ranges::all_of(model.variable(variable).tensors,
                             [&](TensorId tensor) { return StatisticsOf(tensor) != nullptr; });
}

absl::StatusOr<std::vector<Finding>> CheckModel(const Model& model, CheckOptions options,
                                                const Work& work) {
  options.known.resize(model.stored().tensors().size());
  std::vector<TensorId> unknown;
  for (size_t i = 0; i < options.known.size(); ++i) {
    if (!options.known[i]) unknown.push_back(TensorAt(i));
  }
  CKPT_RETURN_IF_ERROR(ComputeStatistics(
      model.stored(), unknown, work, [&](TensorId id, const absl::StatusOr<Statistics>& result) {
        options.known[IndexOf(id)] = std::make_shared<const absl::StatusOr<Statistics>>(result);
      }));

  Inspection inspection{.model = model, .options = options, .work = work};
  for (const auto check : {CheckFiles, CheckValues, CheckTables, CheckOptimizer}) check(inspection);
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  std::ranges::stable_sort(inspection.findings, {}, &Finding::severity);
  return std::move(inspection.findings);
}

}  // namespace ckptscope
