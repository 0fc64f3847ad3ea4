#pragma once

#include "core/warmstart/plan/rules.h"

namespace ckptscope {

extern const WarmStartRules kTensorFlowWarmStart;

}  // namespace ckptscope
