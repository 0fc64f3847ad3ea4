#pragma once

#include <optional>
#include <string>

#include "app/cli/console.h"
#include "app/cli/open_input.h"
#include "core/analysis/rows/rows.h"

namespace ckptscope::cli {

// Finds a variable that passes Rows::CanView.
absl::StatusOr<VariableId> FindRows(const Input& input, const std::string& name);

// Reads `file`, or else the projector's labels, and says on stderr what is doubtful. Null if there
// are no labels.
absl::StatusOr<LabelsPtr> LabelsFor(const std::optional<std::string>& file, const Model& model,
                                    VariableId variable, Console& console);

}  // namespace ckptscope::cli
