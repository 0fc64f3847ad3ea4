#pragma once

#include "core/variables/model.h"

namespace ckptscope {

// Fails if there is none, or it is damaged.
absl::StatusOr<int64_t> GlobalStepOf(const Model& model);
// None in those cases.
std::optional<int64_t> KnownStepOf(const Model& model);

}  // namespace ckptscope
