#pragma once

#include <cstdint>
#include <span>

#include "core/analysis/rows/rows.h"

namespace ckptscope {

// Receives the rows of each table that have one id, in ascending order. Either list may be empty.
using IdGroupVisitor =
    absl::FunctionRef<void(std::span<const int64_t> in_a, std::span<const int64_t> in_b)>;

// Visits every id of `a` and `b`, in no particular order. `b` may be null. Each pass handles only a
// fraction of the ids, which bounds memory. String ids are compared by a 64-bit hash.
absl::Status JoinIds(const Rows& a, const Rows* b, const Work& work, IdGroupVisitor visit,
                     int64_t rows_per_pass = 2 << 20);

// Whether the stored checksums show that both tables have the same ids in the same order.
bool HaveSameIdChecksums(const Rows& a, const Rows& b);

}  // namespace ckptscope
