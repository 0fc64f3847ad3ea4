#pragma once

#include <cstdint>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// Of the target's weights and moving statistics, in numbers.
struct Shares {
  int64_t loaded = 0;
  int64_t in_conflict = 0;
  int64_t all = 0;
};

Shares SharesOf(const Mapping& mapping);

}  // namespace ckptscope
