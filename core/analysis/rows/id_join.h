#pragma once

#include <cstdint>
#include <span>

#include "core/analysis/rows/rows.h"

namespace ckptscope {

// The rows of two tables that have one id, each list in rising order. One of them may be empty.
using IdGroupVisitor =
    absl::FunctionRef<void(std::span<const int64_t> in_a, std::span<const int64_t> in_b)>;

// Visits every id of `a` and `b`, which may be null, in no useful order. Memory is bounded by
// taking only a share of the ids in each pass over them. Text ids are compared by a 64-bit hash.
absl::Status JoinIds(const Rows& a, const Rows* b, const Work& work, IdGroupVisitor visit,
                     int64_t rows_per_pass = 2 << 20);

// Whether the index gives both the same ids in the same order, by their checksums.
bool HaveSameIdChecksums(const Rows& a, const Rows& b);

}  // namespace ckptscope
