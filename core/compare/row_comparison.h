#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/drift.h"

namespace ckptscope {

// One row in A and B. Either side may lack the row.
struct RowComparison {
  struct Side {
    int64_t row = 0;
    double norm = 0;
    std::optional<int64_t> frequency;
    // Root mean squares of Adam's state, if the slots have a row for this id.
    std::optional<double> m;
    std::optional<double> v;
    std::optional<double> step;
  };

  std::string id;
  std::array<std::optional<Side>, 2> sides;
  std::optional<double> l2;
  std::optional<double> cosine;
};

// Either row of a RowPair may be RowJoin::kNoRow. Slots are joined by id, and each Adam update is
// bias-corrected with its own run's step count. `alignment` may be null.
absl::StatusOr<std::vector<RowComparison>> CompareRows(const Comparison& comparison, size_t pair,
                                                       const RowJoin& join,
                                                       std::span<const RowPair> rows,
                                                       const Alignment* alignment,
                                                       const Work& work = {});

}  // namespace ckptscope
