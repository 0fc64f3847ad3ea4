#pragma once

#include <string>
#include <vector>

#include "core/analysis/rows/rows.h"

namespace ckptscope {

// One row in one save. The figures are NaN if the row is not finite.
struct TrailPoint {
  size_t save = 0;
  double norm = 0;
  double from_first = 0;     // The L2 distance from the first save that has the row.
  double from_previous = 0;  // The same from the last earlier save that has it.
};

// Follows some ids of the variable at `path` through the saves, and returns a trail for each. A
// save that cannot be opened, or lacks the variable or the id, adds no point.
absl::StatusOr<std::vector<std::vector<TrailPoint>>> FollowRows(std::span<const Save> saves,
                                                                const std::string& path,
                                                                std::span<const std::string> ids,
                                                                const Work& work = {});

// The variable at a path of the tree, if it has rows.
std::optional<VariableId> FindRowsVariable(std::shared_ptr<const Model> model,
                                           const std::string& path);

}  // namespace ckptscope
