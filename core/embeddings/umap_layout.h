#pragma once

#include <cmath>

#include <absl/functional/function_ref.h>

#include "core/embeddings/neighbour_index.h"

namespace ckptscope {

struct MapPoint {
  float x = NAN;
  float y = NAN;

  bool is_placed() const { return std::isfinite(x) && std::isfinite(y); }
};

// Lays out a neighbour graph in the plane, after McInnes, Healy and Melville, "UMAP: Uniform
// Manifold Approximation and Projection for Dimension Reduction" (2018). `places` holds the
// starting positions and gets the result, which depends on `seed` and not on the number of threads.
// `on_epoch` is given the share that is done.
absl::Status LayOutUmap(NeighbourLists neighbours, uint64_t seed, std::vector<MapPoint>& places,
                        absl::FunctionRef<void(double)> on_epoch, const Work& work);

// Places a new point among its neighbours, which must not be empty. A point that equals one of them
// gets that one's place.
MapPoint PlaceAmong(std::span<const NearPoint> neighbours, std::span<const MapPoint> places);

}  // namespace ckptscope
