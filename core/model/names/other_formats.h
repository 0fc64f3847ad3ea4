#pragma once

#include "core/model/names/name_matcher.h"

namespace ckptscope {

// Rules for pairing weights whose formats name them differently. They add to `matcher`'s pairs.

// Pairs names that are equal, or of which one ends with the other if no third name fits.
void PairByEndsOfNames(const Inventory& from, const Inventory& to, NameMatcher& matcher);

// Pairs TensorFlow's and PyTorch's names by their words, and then whole layers of the same shapes
// by their order.
void PairByWordsAndShapes(const Inventory& from, const Inventory& to, NameMatcher& matcher);

// Whether one side has only TensorFlow's names for its kernels, and the other only PyTorch's.
bool HaveOtherLayouts(const Inventory& a, const Inventory& b);

// The order of `other`'s axes that gives the layout of `wanted`. Empty if they lie alike.
std::vector<size_t> AxesLike(const Item& wanted, const Item& other);
Shape PermutedShape(const Shape& shape, std::span<const size_t> axes);

}  // namespace ckptscope
