#pragma once

#include <memory>

#include "core/compare/row_comparison.h"
#include "widgets/compare/pair_view.h"

namespace ckptscope::ui {

// The analysis of how one embedding's rows moved. It is immutable. Its methods read files, so call
// them from jobs.
struct RowStudy {
  enum class List : std::uint8_t { MovedMost, Common, OnlyA, OnlyB };
  static constexpr int kPageSize = 100;

  struct Request {
    PairRef selected;
    std::array<std::filesystem::path, 2> vocabularies;  // Both or neither.
    bool aligns = false;
  };

  static absl::StatusOr<std::shared_ptr<const RowStudy>> make(const Request& request,
                                                              const Work& work);

  const Alignment* usedAlignment() const { return alignment ? &*alignment : nullptr; }
  int64_t countOf(List list) const;
  absl::StatusOr<std::vector<RowComparison>> page(List list, int64_t first, const Work& work) const;
  // Returns a line for each rank, with the neighbour in A and then the neighbour in B.
  absl::StatusOr<QList<QStringList>> neighboursOf(const RowComparison& row, const Work& work) const;
  // Returns the row's label, or `id` if it has no label.
  QString nameOf(size_t side, int64_t row, const std::string& id) const;
  QString nameOf(const RowComparison& row) const;

  Request request;
  RowJoin join;
  std::array<TextList, 2> labels;
  bool looksRotated = false;
  bool joinsOtherLabels = false;
  std::optional<Alignment> alignment;
  Drift drift;
  NeighbourOverlap overlap;
};

using RowStudyPtr = std::shared_ptr<const RowStudy>;

}  // namespace ckptscope::ui
