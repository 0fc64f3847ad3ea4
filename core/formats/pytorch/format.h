#pragma once

#include "core/model/format.h"

namespace ckptscope {

const Format& PyTorchFormat();

}  // namespace ckptscope
