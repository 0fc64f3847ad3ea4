#pragma once

#include <functional>

#include "core/analysis/plots/histogram.h"
#include "core/embeddings/row_set.h"
#include "core/embeddings/umap_layout.h"

namespace ckptscope {

enum class MapMethod : std::uint8_t { kUmap, kPca };

// A place in two dimensions for each row of a set. A and B share one map.
struct RowMap {
  MapMethod method = MapMethod::kPca;
  // For each side and row. A row that is missing or not finite is not placed.
  std::vector<std::vector<MapPoint>> places;
  std::array<double, 2> variance_shares{};  // For PCA.
  int64_t laid_out = 0;   // For UMAP: the rows that shaped the map. Others were placed among them.
  int64_t zero_rows = 0;  // For UMAP: these have no direction, and share a place in a corner.
  int64_t unplaced_rows = 0;  // On every side.
  // The range of x and y, without a few rows that are very far out.
  std::array<Interval, 2> bounds;

  // Where a row is on its way from A, at 0, to B, at 1. A row that one side lacks stays in place.
  MapPoint PlaceOf(int64_t row, float towards_b) const;
};

using RowMapPtr = std::shared_ptr<const RowMap>;

struct MapOptions {
  MapMethod method = MapMethod::kUmap;
  uint64_t seed = 0;
  // At most this many rows are laid out by UMAP, and fewer if they are wide.
  int64_t most_laid_out = 250'000;
  // If set, it gets unfinished maps a few times a second, on the calling thread.
  std::function<void(RowMap)> preview;
};

// UMAP measures distance by cosine. Memory grows by about 12 bytes for each row and side.
absl::StatusOr<RowMap> MapRows(const RowSet& set, const MapOptions& options, const Work& work = {});

}  // namespace ckptscope
