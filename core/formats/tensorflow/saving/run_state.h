#pragma once

#include "core/output/run_state.h"

namespace ckptscope {

// Saves that the old file does not list stay unlisted, since a run deletes the old ones that it
// lists.
absl::StatusOr<StateRewrite> PlanTensorFlowState(const Save& latest);

}  // namespace ckptscope
