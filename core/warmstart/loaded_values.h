#pragma once

#include "core/tensor/assembled.h"
#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// The source's numbers for a loaded item that is not a table, as the target takes them. `fill`
// gives whatever the source does not, and `fresh` the partitions that are not selected. Both have
// the target's layout.
TensorHandle LoadedValues(const Mapping& mapping, size_t item, const TensorHandle& fill,
                          const TensorHandle& fresh);

}  // namespace ckptscope
