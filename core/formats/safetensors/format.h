#pragma once

#include "core/model/format.h"

namespace ckptscope {

const Format& SafetensorsFormat();

}  // namespace ckptscope
