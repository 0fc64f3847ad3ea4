#pragma once

#include "core/model/format.h"

namespace ckptscope {

// V2 and V1 checkpoints, SavedModels, and graphs without values.
const Format& TensorFlowFormat();

}  // namespace ckptscope
