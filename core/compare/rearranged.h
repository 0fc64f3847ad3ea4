#pragma once

#include "core/compare/comparison.h"

namespace ckptscope {

// Gives `b` with the same items, but with each paired weight and its slots laid out as in `a`. Axes
// move only if `transposes` is set. `changed` counts the weights that are rearranged.
InventoryPtr RearrangedLike(const Inventory& a, InventoryPtr b, std::span<const ItemPair> pairs,
                            bool transposes, int64_t& changed);

}  // namespace ckptscope
