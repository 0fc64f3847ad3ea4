#include "core/warmstart/block_links.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ckptscope {
namespace {

// The scope of each block. Empty if the blocks are not whole scopes.
std::vector<std::string> BlockScopesOf(const LayerLayout& layout, const LayerLayout::Stack& stack) {
  std::vector<std::string> scopes(stack.columns.size());
  for (const LayerLayout::Cell& cell : stack.cells) {
    if (!scopes[cell.column].empty()) continue;
    const std::string& path = layout.weights[cell.weight].path;
    const size_t end = path.find('/', path.find(stack.columns[cell.column], stack.title.size()));
    if (end == std::string::npos) return {};
    scopes[cell.column] = path.substr(0, end);
  }
  return scopes;
}

struct BlockOrder {
  std::string name;
  std::function<size_t(size_t)> source_of;
  size_t count = 0;  // Of the target's blocks that it fills.
};

std::vector<BlockOrder> BlockOrdersFor(size_t have, size_t want) {
  const auto same = [](size_t block) { return block; };
  if (have == want) return {{"In order", same, want}};
  if (have < want) {
    return {{"Repeat each block", [=](size_t block) { return block * have / want; }, want},
            {"Repeat the whole stack", [=](size_t block) { return block % have; }, want},
            {"Fill only the first blocks", same, have}};
  }
  const std::string spread = have == 2 * want ? "Every second block" : "Evenly spread";
  return {{spread, [=](size_t block) { return block * have / want; }, want},
          {spread + ", with the last",
           [=](size_t block) { return ((block + 1) * have / want) - 1; }, want},
          {"The first blocks", same, want},
          {"The last blocks", [=](size_t block) { return block + have - want; }, want}};
}

void AddBlockMappings(const LayerLayout& source, const LayerLayout::Stack& from,
                      const LayerLayout& target, const LayerLayout::Stack& to,
                      std::vector<BlockMapping>& all) {
  constexpr size_t kMostListed = 6;
  const std::vector<std::string> origins = BlockScopesOf(source, from);
  const std::vector<std::string> scopes = BlockScopesOf(target, to);
  if (origins.empty() || scopes.empty()) return;
  for (const auto& [name, source_of, count] : BlockOrdersFor(origins.size(), scopes.size())) {
    BlockMapping& mapping = all.emplace_back(BlockMapping{to.title});
    std::vector<std::string> numbers;
    for (size_t block = 0; block < count; ++block) {
      mapping.links.push_back({.action = Rule::Action::kLink,
                               .subject = origins[source_of(block)],
                               .new_name = scopes[block]});
      // Keras gives the first of its numbered layers no number.
      numbers.push_back(from.columns[source_of(block)].empty() ? "0"
                                                               : from.columns[source_of(block)]);
    }
    if (count > kMostListed) {
      numbers.erase(numbers.begin() + kMostListed - 1, numbers.end() - 1);
      numbers[kMostListed - 2] = "…";
    }
    mapping.title = fmt::format("{}: {}", name, fmt::join(numbers, ", "));
  }
}

}  // namespace

std::vector<BlockMapping> BlockMappingsOf(const LayerLayout& source, const LayerLayout& target) {
  constexpr size_t kMostStacks = 8;
  std::vector<BlockMapping> all;
  if (source.stacks.size() == target.stacks.size() && source.stacks.size() <= kMostStacks) {
    for (size_t i = 0; i < source.stacks.size(); ++i)
      AddBlockMappings(source, source.stacks[i], target, target.stacks[i], all);
  } else if (!source.stacks.empty() && !target.stacks.empty()) {
    const auto size_of = [](const LayerLayout::Stack& stack) { return stack.cells.size(); };
    AddBlockMappings(source, *std::ranges::max_element(source.stacks, {}, size_of), target,
                     *std::ranges::max_element(target.stacks, {}, size_of), all);
  }
  return all;
}

}  // namespace ckptscope
