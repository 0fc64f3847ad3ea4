#pragma once

#include "core/output/run_state.h"

namespace ckptscope {

// Saves that the old state file does not list stay unlisted, because a run deletes old saves that
// are listed.
absl::StatusOr<StateRewrite> PlanTensorFlowState(const Save& latest);

}  // namespace ckptscope
