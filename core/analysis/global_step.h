#pragma once

#include "core/model/model.h"

namespace ckptscope {

// Fails if the global step is missing or damaged.
absl::StatusOr<int64_t> GlobalStepOf(const Model& model);
// Like GlobalStepOf, but returns nullopt instead of an error.
std::optional<int64_t> KnownStepOf(const Model& model);

// Returns the global step or, if there is none, as in TF2, the value that the step or iteration
// counters agree on.
std::optional<int64_t> TrainingStepOf(const Model& model);

}  // namespace ckptscope
