#pragma once

#include "core/model/format.h"

namespace ckptscope {

// The table to hand to UseFormats.
Formats AllFormats();

}  // namespace ckptscope
