#pragma once

#include <span>

#include "core/tensor/assembled.h"
#include "core/tensor/region.h"

namespace ckptscope {

// Reads the given rows (items of axis 0), in the given order.
absl::StatusOr<Region> GatherRows(const TensorHandle& tensor, std::span<const int64_t> rows);

// Whether the rows are so far apart that reading them costs much more than their own size.
bool AreScattered(const TensorInfo& tensor, std::span<const int64_t> rows);

// Returns how many scattered rows to gather at once. A batch is a fixed fraction of all rows, so
// the gaps between rows, and the cost per row, do not grow with the tensor. A batch takes 8 bytes
// per row of the tensor, the same as a list of its ids.
int64_t RowsInBatch(const TensorInfo& tensor);

}  // namespace ckptscope
