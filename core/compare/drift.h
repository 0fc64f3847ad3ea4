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

// Joins the rows of a pair of matrices or tables, or says why they cannot be. With a `vocabulary`,
// a matrix's rows join by token. A slot's table often has the ids of its weights, and is then
// spared the work if their join is given.
absl::StatusOr<RowJoin> JoinRowsOf(const Comparison& comparison, size_t pair,
                                   const VocabularyMap* vocabulary, const Work& work,
                                   const RowJoin* of_weights = nullptr);
bool CanJoinRowsOf(const Comparison& comparison, size_t pair);

struct MovedRow {
  RowPair rows;
  double l2 = 0;
};

// How far the common rows moved. Those that are not finite on both sides are in no figure.
struct Drift {
  static constexpr int kBinsPerDecade = 12;

  // Counts of positive values, by the floor of kBinsPerDecade times their decimal logarithm.
  using LogCounts = std::map<int, int64_t>;
  struct Group {
    int64_t rows = 0;
    double sum_of_l2 = 0;
  };
  // By the number of bits in a count: 0, then 1, then 2 and 3, then 4 to 7.
  using Groups = std::map<int, Group>;

  Group all;
  int64_t unmoved = 0;
  int64_t non_finite = 0;
  int64_t directed = 0;  // Rows that are zero in neither, and so have a cosine.
  double sum_of_cosines = 0;
  LogCounts l2;
  LogCounts cosine_distance;  // 1 − cosine.
  Groups by_frequency;        // These two are B's.
  Groups by_age;
  std::vector<MovedRow> moved_most;       // The farthest first.
  std::vector<RowPair> first_non_finite;  // At most as many.

  // NaN if there are no such rows.
  double MeanL2() const { return all.sum_of_l2 / static_cast<double>(all.rows); }
  double MeanCosine() const { return sum_of_cosines / static_cast<double>(directed); }
};

struct DriftOptions {
  const Alignment* alignment = nullptr;
  size_t most_moved = 10;
  std::optional<double> step_of_b;  // For ages.
  bool has_distributions = true;    // The LogCounts and the Groups, which take most of the time.
};

absl::StatusOr<Drift> MeasureDrift(const RowJoin& join, const DriftOptions& options,
                                   const Work& work = {});

}  // namespace ckptscope
