#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/model/names/name_matcher.h"

namespace ckptscope {

struct RenameSuggestion {
  Rename rename;
  std::vector<size_t> items;     // The items of `to` that get a partner of the same shape.
  std::vector<size_t> partners;  // For each of those, its partner in `from`.
};

// Suggests renames that pair `unpaired_to` with `unpaired_from`, based on shapes and similar names.
// Renames that pair the most items come first, and no item is in two suggestions.
std::vector<RenameSuggestion> SuggestRenames(const Inventory& from,
                                             std::span<const size_t> unpaired_from,
                                             const Inventory& to,
                                             std::span<const size_t> unpaired_to,
                                             const Work& work = {});

// Removes the trailing components that two names share, and returns the remaining scopes.
Rename DifferingScopes(std::string_view from, std::string_view to);

// Returns a similarity from 0 to 1, based on shared character bigrams.
double NameSimilarity(std::string_view a, std::string_view b);

// Returns the scope or name most similar to a pattern's literal text. A scope keeps its slash.
std::string_view NearestScope(std::string_view pattern, std::span<const std::string_view> names);

}  // namespace ckptscope
