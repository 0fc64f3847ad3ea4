#pragma once

#include "core/tensor/assembled.h"
#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// The values of an item's origin in the target's layout, with their own dtype and sizes.
TensorHandle SourceValues(const Mapping& mapping, size_t item);

// Returns the source's values for a loaded item that is not a keyed table, adapted to the target.
// `fill` provides the elements that the source lacks, and `fresh` provides the unselected
// partitions. Both have the target's layout.
TensorHandle LoadedValues(const Mapping& mapping, size_t item, const TensorHandle& fill,
                          const TensorHandle& fresh);

}  // namespace ckptscope
