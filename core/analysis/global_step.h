#pragma once

#include "core/model/model.h"

namespace ckptscope {

// Fails if there is none, or it is damaged.
absl::StatusOr<int64_t> GlobalStepOf(const Model& model);
// None in those cases.
std::optional<int64_t> KnownStepOf(const Model& model);

// How far a run has come: its global step or, as in TF2, its only counter of steps or iterations.
std::optional<int64_t> TrainingStepOf(const Model& model);

}  // namespace ckptscope
