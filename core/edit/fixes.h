#pragma once

#include <optional>

#include "core/edit/step.h"
#include "core/findings/findings.h"

namespace ckptscope {

// The step that does away with a finding of this model, if there is one.
std::optional<Step> FixFor(const Model& model, const Finding& finding);

}  // namespace ckptscope
