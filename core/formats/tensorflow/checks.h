#pragma once

#include "core/findings/checks.h"

namespace ckptscope {

// Adds the findings about files that only TensorFlow checkpoints have.
void CheckTensorFlowFiles(Inspection& inspection);

}  // namespace ckptscope
