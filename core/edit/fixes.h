#pragma once

#include <optional>

#include "core/edit/step.h"
#include "core/findings/findings.h"

namespace ckptscope {

// Returns the step that fixes a finding of this model, if there is such a step.
std::optional<Step> FixFor(const Model& model, const Finding& finding);

}  // namespace ckptscope
