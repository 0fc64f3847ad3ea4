#pragma once

#include "core/tensor/assembled.h"
#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// Returns the source's values for a loaded item that is not a keyed table, adapted to the target.
// `fill` provides the elements that the source lacks, and `fresh` provides the unselected
// partitions. Both have the target's layout.
TensorHandle LoadedValues(const Mapping& mapping, size_t item, const TensorHandle& fill,
                          const TensorHandle& fresh);

}  // namespace ckptscope
