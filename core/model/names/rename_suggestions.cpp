#include "core/model/names/rename_suggestions.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include <absl/strings/ascii.h>

namespace ckptscope {
namespace {

// Bounds the work on a model with thousands of layers of one shape.
constexpr ptrdiff_t kNeighbours = 12;
constexpr size_t kMostUnpaired = 20'000;

struct Candidate {
  Rename rename;
  std::vector<std::pair<size_t, size_t>> pairs;  // From, to.
  double score = 0;
};

bool EndsBefore(std::string_view a, std::string_view b) {
  return std::ranges::lexicographical_compare(a | std::views::reverse, b | std::views::reverse);
}

// Ignores a keyed table's row count, which does not help to identify the table.
Shape ShapeForMatching(const Item& item) {
  return item.table != nullptr ? Shape{-1, item.table->dim} : item.shape;
}

double PlaceIn(std::span<const size_t> sorted, size_t item) {
  return static_cast<double>(std::ranges::lower_bound(sorted, item) - sorted.begin()) /
         static_cast<double>(sorted.size());
}

std::vector<Candidate> FindCandidates(const Inventory& from, std::span<const size_t> unpaired_from,
                                      const Inventory& to, std::span<const size_t> unpaired_to,
                                      const Work& work) {
  const auto path_of = [&](size_t item) -> std::string_view { return from[item].path; };
  std::map<Shape, std::vector<size_t>> by_shape;
  for (const size_t item : unpaired_from) by_shape[ShapeForMatching(from[item])].push_back(item);
  for (auto& [shape, items] : by_shape) std::ranges::sort(items, EndsBefore, path_of);

  absl::flat_hash_map<std::pair<std::string, std::string>, Candidate> by_scopes;
  for (const size_t item : unpaired_to.first(std::min(unpaired_to.size(), kMostUnpaired))) {
    if (work.stop.stop_requested()) break;
    const std::vector<size_t>& alike = by_shape[ShapeForMatching(to[item])];
    const ptrdiff_t nearest =
        std::ranges::lower_bound(alike, to[item].path, EndsBefore, path_of) - alike.begin();
    for (ptrdiff_t i = std::max<ptrdiff_t>(0, nearest - kNeighbours);
         i < std::min(std::ssize(alike), nearest + kNeighbours); ++i) {
      if (from[alike[i]].role != to[item].role) continue;
      const Rename rename = DifferingScopes(from[alike[i]].path, to[item].path);
      Candidate& candidate = by_scopes[{rename.from, rename.to}];
      candidate.rename = rename;
      candidate.pairs.emplace_back(alike[i], item);
    }
  }
  std::vector<Candidate> candidates;
  candidates.reserve(by_scopes.size());
  for (auto& [scopes, candidate] : by_scopes) candidates.push_back(std::move(candidate));
  return candidates;
}

}  // namespace

std::vector<RenameSuggestion> SuggestRenames(const Inventory& from,
                                             std::span<const size_t> unpaired_from,
                                             const Inventory& to,
                                             std::span<const size_t> unpaired_to,
                                             const Work& work) {
  std::vector<Candidate> candidates = FindCandidates(from, unpaired_from, to, unpaired_to, work);
  for (Candidate& candidate : candidates) {
    // Break ties by the similarity of the names, and by how well the layer order is kept.
    const auto [first_from, first_to] = candidate.pairs.front();
    candidate.score =
        static_cast<double>(candidate.pairs.size()) +
        (0.4 * NameSimilarity(candidate.rename.from, candidate.rename.to)) -
        (0.5 * std::abs(PlaceIn(unpaired_from, first_from) - PlaceIn(unpaired_to, first_to)));
  }
  std::ranges::sort(candidates, [](const Candidate& a, const Candidate& b) {
    return std::tie(b.score, a.pairs.front()) < std::tie(a.score, b.pairs.front());
  });

  std::vector<RenameSuggestion> suggestions;
  std::vector<bool> is_from_used(from.size());
  std::vector<bool> is_to_used(to.size());
  for (const Candidate& candidate : candidates) {
    const auto is_taken = [&](const auto& pair) {
      return is_from_used[pair.first] || is_to_used[pair.second];
    };
    if (std::ranges::any_of(candidate.pairs, is_taken)) continue;
    RenameSuggestion& suggestion = suggestions.emplace_back(RenameSuggestion{candidate.rename});
    for (const auto& [from_item, to_item] : candidate.pairs) {
      is_from_used[from_item] = true;
      is_to_used[to_item] = true;
      suggestion.items.push_back(to_item);
      suggestion.partners.push_back(from_item);
    }
  }
  return suggestions;
}

Rename DifferingScopes(std::string_view from, std::string_view to) {
  while (!from.empty() && !to.empty() && LastPart(from) == LastPart(to)) {
    const size_t length = LastPart(from).size() + 1;
    from.remove_suffix(std::min(length, from.size()));
    to.remove_suffix(std::min(length, to.size()));
  }
  return {std::string(from), std::string(to)};
}

double NameSimilarity(std::string_view a, std::string_view b) {
  const auto pairs_of = [](std::string_view text) {
    std::vector<std::pair<char, char>> pairs;
    for (size_t i = 1; i < text.size(); ++i)
      pairs.emplace_back(absl::ascii_tolower(text[i - 1]), absl::ascii_tolower(text[i]));
    std::ranges::sort(pairs);
    return pairs;
  };
  const auto of_a = pairs_of(a);
  const auto of_b = pairs_of(b);
  std::vector<std::pair<char, char>> shared;
  std::ranges::set_intersection(of_a, of_b, std::back_inserter(shared));
  return shared.empty() ? 0.0
                        : 2.0 * static_cast<double>(shared.size()) /
                              static_cast<double>(of_a.size() + of_b.size());
}

std::string_view NearestScope(std::string_view pattern, std::span<const std::string_view> names) {
  std::string words(pattern);
  std::erase_if(words, [](char c) { return !absl::ascii_isalnum(c) && c != '_' && c != '/'; });
  std::string_view best;
  double best_score = 0;
  std::string_view previous;
  for (const std::string_view name : names) {
    const size_t shared = std::ranges::mismatch(name, previous).in1 - name.begin();
    for (size_t end = shared; end <= name.size(); ++end) {
      if (end < name.size() && name[end] != '/') continue;
      const std::string_view scope = name.substr(0, end);
      const double score =
          NameSimilarity(words, scope) + (0.9 * NameSimilarity(words, LastPart(scope)));
      if (score > best_score)
        std::tie(best, best_score) = std::pair(name.substr(0, end + 1), score);
    }
    previous = name;
  }
  return best;
}

}  // namespace ckptscope
