#pragma once

#include "core/output/writer.h"

namespace ckptscope {

extern const Writer kTensorFlowWriter;

}  // namespace ckptscope
