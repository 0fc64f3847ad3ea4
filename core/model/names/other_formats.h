#pragma once

#include "core/model/names/layouts.h"
#include "core/model/names/name_matcher.h"

namespace ckptscope {

// Rules for pairing weights whose formats name them differently. They add to `matcher`'s pairs.

// Pairs names that are equal, or of which one ends with the other if no third name fits.
void PairByEndsOfNames(const Inventory& from, const Inventory& to, NameMatcher& matcher);

// Whether a variable may pair with a part of another, or with several.
enum class Fusing : std::uint8_t { kNever, kAllowed };

// Pairs names by their words in the usual form, then a model whose scope was renamed, and then
// whole layers of the same shapes by their order.
void PairByWordsAndShapes(const Layouts& from, const Layouts& to, Fusing fusing,
                          NameMatcher& matcher, const Work& work);

// Pairs what lies in two scopes by the same rules, or two variables, whatever partners they had.
// Returns the items of `to` that it pairs.
std::vector<size_t> PairScopes(const Layouts& from, const Layouts& to, const Rename& scopes,
                               NameMatcher& matcher);

// A weight without a partner, and the unused weights of the source that would fit it.
struct Ambiguity {
  size_t item = 0;
  std::vector<size_t> candidates;  // The first few.
  size_t candidate_count = 0;
};
std::vector<Ambiguity> FindAmbiguities(const Layouts& from, const Layouts& to,
                                       const NameMatcher& matcher);

}  // namespace ckptscope
