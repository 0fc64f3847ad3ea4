#pragma once

#include <span>

#include "core/tensor/assembled.h"
#include "core/tensor/region.h"

namespace ckptscope {

// Those items of a tensor's first axis, in the order given.
absl::StatusOr<Region> GatherRows(const TensorHandle& tensor, std::span<const int64_t> rows);

// Whether these rows lie so far apart that reading them takes much more than their own bytes.
bool AreScattered(const TensorInfo& tensor, std::span<const int64_t> rows);

// How many scattered rows to gather at once. Being a share of all rows, they lie as close together
// in a large tensor as in a small one, and so cost the same each. They take 8 bytes for each row of
// the tensor, as a list of its ids would.
int64_t RowsInBatch(const TensorInfo& tensor);

}  // namespace ckptscope
