#pragma once

#include "core/model/format.h"

namespace ckptscope {

// Formats that are only recognised, so that a refusal can name them.
std::span<const Format> UnsupportedFormats();

}  // namespace ckptscope
