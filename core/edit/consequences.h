#pragma once

#include <string>
#include <vector>

#include "core/edit/revision.h"

namespace ckptscope {

// Returns warnings about changes that would harm a restore or later training. They depend only on
// the two revisions, not on the kind of step.
std::vector<std::string> ConsequencesOf(const Revision& before, const Revision& after);

}  // namespace ckptscope
