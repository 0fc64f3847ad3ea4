#pragma once

#include "core/model/format.h"

namespace ckptscope {

const Format& KerasFormat();

}  // namespace ckptscope
