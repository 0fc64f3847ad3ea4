#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/model/names/name_matcher.h"

namespace ckptscope {

struct RenameSuggestion {
  Rename rename;
  std::vector<size_t> items;  // Of `to`: those that it gives a partner of their shape.
};

// Renames that would pair `lonely` items of `to` with `spare` items of `from`, judged by shapes and
// the likeness of names. The widest come first, and no two claim one item.
std::vector<RenameSuggestion> SuggestRenames(const Inventory& from, std::span<const size_t> spare,
                                             const Inventory& to, std::span<const size_t> lonely,
                                             const Work& work = {});

// The scopes that are left of two names without the last parts that they share.
Rename DifferingScopes(std::string_view from, std::string_view to);

// From 0 to 1, by the pairs of letters that they share.
double Likeness(std::string_view a, std::string_view b);

// The scope or name that is most like the plain words of a pattern. A scope keeps its slash.
std::string_view NearestScope(std::string_view pattern, std::span<const std::string_view> names);

}  // namespace ckptscope
