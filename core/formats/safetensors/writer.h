#pragma once

#include "core/output/array_writer.h"

namespace ckptscope {

extern const ArrayWriter kSafetensorsWriter;

}  // namespace ckptscope
