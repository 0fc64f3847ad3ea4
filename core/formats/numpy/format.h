#pragma once

#include "core/model/format.h"

namespace ckptscope {

const Format& NumPyFormat();

}  // namespace ckptscope
