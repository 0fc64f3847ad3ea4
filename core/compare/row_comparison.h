#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/drift.h"

namespace ckptscope {

// One row, as far as each side has it.
struct RowComparison {
  struct Side {
    int64_t row = 0;
    double norm = 0;
    std::optional<int64_t> frequency;
    // Root mean squares of Adam's state, if it has a row for this id.
    std::optional<double> m;
    std::optional<double> v;
    std::optional<double> step;
  };

  std::string id;
  std::array<std::optional<Side>, 2> sides;
  std::optional<double> l2;
  std::optional<double> cosine;
};

// A row of a `RowPair` may be RowJoin::kNoRow. Slots are joined by id, and each step is corrected
// by its own run's count. `alignment` may be null.
absl::StatusOr<std::vector<RowComparison>> CompareRows(const Comparison& comparison, size_t pair,
                                                       const RowJoin& join,
                                                       std::span<const RowPair> rows,
                                                       const Alignment* alignment,
                                                       const Work& work = {});

}  // namespace ckptscope
