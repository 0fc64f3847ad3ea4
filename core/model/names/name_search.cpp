#include "core/model/names/name_search.h"

#include <algorithm>
#include <tuple>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace ckptscope {
namespace {

// Lower is better; nullopt if the word does not match.
std::optional<int> CostOf(std::string_view word, std::string_view path) {
  if (path.ends_with(word)) return 0;
  if (path.find(word) != std::string_view::npos) return 1;
  for (const char letter : path) {
    if (word.starts_with(letter)) word.remove_prefix(1);
  }
  return word.empty() ? std::optional(10) : std::nullopt;
}

std::optional<int> CostOf(const std::vector<std::string>& words, std::string_view path) {
  int total = 0;
  for (const std::string& word : words) {
    const std::optional<int> cost = CostOf(word, path);
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

// The tree splits some names on dots, and people type them as they are stored.
std::string Folded(std::string name) {
  std::ranges::replace(name, '.', '/');
  absl::AsciiStrToLower(&name);
  return name;
}

}  // namespace

std::vector<NodeId> SearchNames(const NameTree& tree, std::string_view query, size_t most,
                                const Work& work) {
  const std::vector<std::string> words =
      absl::StrSplit(Folded(std::string(query)), ' ', absl::SkipEmpty());
  std::vector<std::tuple<int, size_t, NodeId>> found;
  for (NodeId node = 1; node < tree.size() && !work.stop.stop_requested(); ++node) {
    const std::string path = Folded(tree.PathOf(node));
    if (const auto cost = CostOf(words, path))
      found.emplace_back(*cost, words.empty() ? 0 : path.size(), node);
  }
  const auto best = std::span(found).first(std::min(most, found.size()));
  std::ranges::partial_sort(found, found.begin() + std::ssize(best));
  std::vector<NodeId> nodes;
  for (const auto& [cost, length, node] : best) nodes.push_back(node);
  return nodes;
}

}  // namespace ckptscope
