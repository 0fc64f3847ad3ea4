#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/alignment.h"
#include "core/compare/comparison.h"
#include "core/labels/vocabulary.h"

namespace ckptscope {

// Joins the rows of a pair of matrices or keyed tables, or fails with the reason. With a
// `vocabulary`, a matrix's rows join by token. For a slot, pass the weights' join as `of_weights`;
// it is reused if the slot has the same ids.
absl::StatusOr<RowJoin> JoinRowsOf(const Comparison& comparison, size_t pair,
                                   const VocabularyMap* vocabulary, const Work& work,
                                   const RowJoin* of_weights = nullptr);
bool CanJoinRowsOf(const Comparison& comparison, size_t pair);

struct Movement {
  double l2 = 0;  // Not finite if either row has a non-finite value.
  std::optional<double> cosine;
};
Movement MovementOf(std::span<const double> a, std::span<const double> b);

struct MovedRow {
  RowPair rows;
  double l2 = 0;
};

// How far the common rows moved. Rows that are not finite on either side are counted separately.
struct Drift {
  struct Group {
    int64_t rows = 0;
    double sum_of_l2 = 0;
  };

  Group all;
  int64_t unmoved = 0;
  int64_t non_finite = 0;
  int64_t directed = 0;  // Rows that are non-zero on both sides, and so have a cosine.
  double sum_of_cosines = 0;

  std::vector<MovedRow> moved_most;       // The farthest first.
  std::vector<RowPair> first_non_finite;  // Has the same size limit as moved_most.

  // These return NaN if there are no rows to average.
  double MeanL2() const { return all.sum_of_l2 / static_cast<double>(all.rows); }
  double MeanCosine() const { return sum_of_cosines / static_cast<double>(directed); }
};

struct DriftOptions {
  const Alignment* alignment = nullptr;
  size_t most_moved = 10;
};

absl::StatusOr<Drift> MeasureDrift(const RowJoin& join, const DriftOptions& options,
                                   const Work& work = {});

}  // namespace ckptscope
