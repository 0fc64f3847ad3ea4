#include "app/cli/row_inputs.h"

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace ckptscope::cli {
namespace {

absl::StatusOr<LabelsPtr> ReadProjectorLabels(const Model& model, VariableId variable) {
  CKPT_ASSIGN_OR_RETURN(const auto file, ProjectorFileOf(model, variable));
  return file ? ReadLabelsOf(Rows(model, variable), *file) : nullptr;
}

}  // namespace

absl::StatusOr<VariableId> FindRows(const Input& input, const std::string& name) {
  CKPT_ASSIGN_OR_RETURN(const TensorId tensor, input.Find(name));
  const VariableId variable = input.model->VariableOf(tensor);
  if (Rows::CanView(*input.model, variable)) return variable;
  return absl::InvalidArgumentError(
      fmt::format("{} is neither a matrix nor a table of real numbers, with at most {} in a row; "
                  "\"ckpt cat\" prints it",
                  Quoted(name), FormatCount(Rows::kWidest)));
}

absl::StatusOr<LabelsPtr> LabelsFor(const std::optional<std::string>& file, const Model& model,
                                    VariableId variable, Console& console) {
  absl::StatusOr<LabelsPtr> labels =
      file ? ReadLabelsOf(Rows(model, variable), *file) : ReadProjectorLabels(model, variable);
  if (!labels.ok() && !file) {
    console.Report("no labels: " + MessageOf(labels.status()));
    return nullptr;
  }
  if (labels.ok() && *labels && !(*labels)->note.empty()) console.Report((*labels)->note);
  return labels;
}

}  // namespace ckptscope::cli
