#pragma once

#include "core/warmstart/plan/rules.h"

namespace ckptscope {

// The target, with the selected values taken from the sources.
extern const WarmStartForm kReadyCheckpoint;

}  // namespace ckptscope
