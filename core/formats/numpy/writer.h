#pragma once

#include "core/output/array_writer.h"

namespace ckptscope {

extern const ArrayWriter kNpzWriter;
extern const ArrayWriter kNpyWriter;

}  // namespace ckptscope
