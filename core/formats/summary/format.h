#pragma once

#include "core/model/format.h"

namespace ckptscope {

// What `ckpt scan` writes. A summary opens like its save, with names and statistics but no values.
const Format& SummaryFormat();

}  // namespace ckptscope
