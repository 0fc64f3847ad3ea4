#pragma once

#include "core/output/writer.h"

namespace ckptscope {

extern const Writer kKerasWriter;

}  // namespace ckptscope
