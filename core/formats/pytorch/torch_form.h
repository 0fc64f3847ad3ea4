#pragma once

#include "core/warmstart/plan/rules.h"

namespace ckptscope {

// Its one form is a Python module that fills an nn.Module from a safetensors file beside it.
extern const WarmStartRules kTorchWarmStart;

}  // namespace ckptscope
