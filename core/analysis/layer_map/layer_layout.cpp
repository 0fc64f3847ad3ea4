#include "core/analysis/layer_map/layer_layout.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "core/analysis/health/matrices.h"
#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

constexpr size_t kFewestInRow = 3;  // For a median that an outlier does not move.
constexpr std::string_view kDigits = "0123456789";

// A path, cut around one of its numbers.
struct NumberedPath {
  size_t weight = 0;
  std::string_view prefix;
  std::string_view number;
  std::string_view rest;
};

// Cuts at the first number from `offset` on. The number is empty if there is none.
NumberedPath CutAtNumber(size_t weight, std::string_view path, size_t offset) {
  const size_t start = std::min(path.find_first_of(kDigits, offset), path.size());
  const size_t end = std::min(path.find_first_not_of(kDigits, start), path.size());
  return {weight, path.substr(0, start), path.substr(start, end - start), path.substr(end)};
}

std::string_view WithoutSigns(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("/_-."), text.size()));
  return text.substr(0, text.find_last_not_of("/_-.") + 1);
}

// Numbers the distinct texts in natural order.
absl::flat_hash_map<std::string_view, int> RanksOf(std::vector<std::string_view>& texts) {
  absl::flat_hash_map<std::string_view, int> ranks;
  std::erase_if(texts, [&](std::string_view text) { return !ranks.try_emplace(text).second; });
  std::ranges::sort(texts, NaturalLess);
  for (size_t i = 0; i < texts.size(); ++i) ranks[texts[i]] = static_cast<int>(i);
  return ranks;
}

// Makes a row for each kind of weight, and returns each kind's row and lane.
std::vector<std::pair<int, int>> AddRows(std::span<const std::string_view> kinds,
                                         LayerLayout::Stack& stack) {
  constexpr int kFewestLanes = 6;
  const auto pattern_of = [](std::string_view kind) {
    const NumberedPath cut = CutAtNumber(0, kind, 0);
    return cut.number.empty() ? std::string(kind)
                              : std::string(cut.prefix) + '*' + std::string(cut.rest);
  };
  std::map<std::string, int> variants;
  for (const std::string_view kind : kinds) ++variants[pattern_of(kind)];

  std::map<std::string, int> row_of_label;
  std::vector<std::pair<int, int>> places;
  for (const std::string_view kind : kinds) {
    const std::string pattern = pattern_of(kind);
    const std::string label = variants[pattern] >= kFewestLanes ? pattern : std::string(kind);
    const auto [entry, is_new] = row_of_label.try_emplace(label, stack.rows.size());
    if (is_new) stack.rows.push_back({std::string(WithoutSigns(label)), 0});
    places.emplace_back(entry->second, stack.rows[entry->second].lanes++);
  }
  return places;
}

class LayoutBuilder {
 public:
  explicit LayoutBuilder(LayerLayout& layout) : layout_(layout) {}

  void Build() {
    std::vector<size_t> all(layout_.weights.size());
    std::iota(all.begin(), all.end(), 0);
    waiting_.emplace_back(std::move(all), 0);
    while (!waiting_.empty()) {
      const auto [weights, offset] = std::move(waiting_.back());
      waiting_.pop_back();
      for (const auto& [prefix, members] : GroupByPrefix(weights, offset)) Arrange(prefix, members);
    }
    std::ranges::sort(layout_.stacks, NaturalLess, &LayerLayout::Stack::title);
    // Data flows through an encoder first, although its name sorts later.
    std::ranges::stable_partition(layout_.stacks, [](const LayerLayout::Stack& stack) {
      return !absl::StrContains(stack.title, "decoder");
    });
    std::ranges::sort(loose_);
    for (const size_t weight : loose_)
      (!layout_.stacks.empty() && LooksLikeInput(weight) ? layout_.before : layout_.after)
          .push_back(weight);
  }

 private:
  using Groups = std::map<std::string_view, std::vector<NumberedPath>>;

  Groups GroupByPrefix(std::span<const size_t> weights, size_t offset) {
    Groups groups;
    std::vector<NumberedPath> unnumbered;
    for (const size_t weight : weights) {
      const NumberedPath cut = CutAtNumber(weight, layout_.weights[weight].path, offset);
      (cut.number.empty() ? unnumbered : groups[cut.prefix]).push_back(cut);
    }
    for (const NumberedPath& cut : unnumbered) {
      if (!AddAsFirstBlock(cut, groups)) loose_.push_back(cut.weight);
    }
    return groups;
  }

  // Keras calls its layers "dense", "dense_1", "dense_2" and so on.
  static bool AddAsFirstBlock(const NumberedPath& cut, Groups& groups) {
    const std::string_view path = cut.prefix;
    for (size_t end = path.find('/'); end != std::string_view::npos;
         end = path.find('/', end + 1)) {
      const auto group = groups.find(std::string(path.substr(0, end)) + '_');
      if (group == groups.end()) continue;
      group->second.push_back({cut.weight, group->first, "", path.substr(end)});
      return true;
    }
    return false;
  }

  void Arrange(std::string_view prefix, const std::vector<NumberedPath>& members) {
    std::vector<std::string_view> numbers;
    std::vector<std::string_view> kinds;
    for (const NumberedPath& member : members) {
      numbers.push_back(member.number);
      kinds.push_back(member.rest);
    }
    const auto column_of = RanksOf(numbers);
    const auto rank_of_kind = RanksOf(kinds);
    const bool repeats = numbers.size() > 2 || (numbers.size() == 2 && kinds.size() >= 4);
    const bool fills_grid =
        2 * numbers.size() * kinds.size() <= 5 * members.size() && members.size() > kinds.size();
    if (!repeats || !fills_grid || AreStages(members, numbers.size())) {
      LookFurther(members);
      return;
    }
    LayerLayout::Stack& stack = layout_.stacks.emplace_back();
    stack.title = WithoutSigns(prefix);
    stack.columns.assign(numbers.begin(), numbers.end());
    stack.cells.reserve(members.size());
    const std::vector<std::pair<int, int>> places = AddRows(kinds, stack);
    for (const NumberedPath& member : members) {
      const auto [row, lane] = places[rank_of_kind.at(member.rest)];
      stack.cells.push_back(
          {static_cast<uint32_t>(member.weight), column_of.at(member.number), row, lane});
    }
  }

  // A few scopes of different sizes, each with numbered blocks directly inside, as in a ResNet.
  bool AreStages(const std::vector<NumberedPath>& members, size_t count) const {
    constexpr size_t kMostStages = 8;
    if (count > kMostStages) return false;
    std::map<std::string_view, int64_t> sizes;
    size_t nested = 0;
    for (const NumberedPath& member : members) {
      sizes[member.number] =
          SaturatingAdd(sizes[member.number], layout_.weights[member.weight].size);
      const NumberedPath inner = CutAtNumber(0, member.rest, 0);
      nested += !inner.number.empty() && inner.rest.find('/') != inner.rest.rfind('/') ? 1 : 0;
    }
    std::set<int64_t> distinct;
    for (const auto& [number, size] : sizes) distinct.insert(size);
    return 2 * nested > members.size() && 2 * distinct.size() > count;
  }

  // Tries the next number of each path.
  void LookFurther(const std::vector<NumberedPath>& members) {
    std::map<std::string_view, std::vector<size_t>> by_number;
    for (const NumberedPath& member : members)
      (member.number.empty() ? loose_ : by_number[member.number]).push_back(member.weight);
    for (auto& [number, weights] : by_number)
      waiting_.emplace_back(std::move(weights), members.front().prefix.size() + number.size());
  }

  bool LooksLikeInput(size_t weight) const {
    const std::string path = absl::AsciiStrToLower(layout_.weights[weight].path);
    return IsEmbeddingName(path) || absl::StrContains(path, "stem") ||
           absl::StrContains(path, "input") || absl::StartsWith(path, "conv1") ||
           absl::StartsWith(path, "bn1");
  }

  LayerLayout& layout_;
  std::vector<std::pair<std::vector<size_t>, size_t>> waiting_;  // Weights, and where to look on.
  std::vector<size_t> loose_;
};

}  // namespace

LayerLayout LayerLayout::Of(std::vector<Weight> weights) {
  weights.shrink_to_fit();
  LayerLayout layout{.weights = std::move(weights)};
  LayoutBuilder(layout).Build();
  return layout;
}

bool LayerLayout::HasSiblings() const {
  return std::ranges::any_of(
      stacks, [](const Stack& stack) { return stack.columns.size() >= kFewestInRow; });
}

std::vector<std::optional<double>> LayerLayout::AgainstSiblings(
    std::span<const std::optional<double>> values) const {
  std::vector<FamilyValue> members(values.size());
  uint64_t first_family = 1;
  for (const Stack& stack : stacks) {
    for (const Cell& cell : stack.cells) {
      if (const double value = values[cell.weight].value_or(NAN); std::isfinite(value))
        members[cell.weight] = {Family{first_family + cell.row}, value};
    }
    first_family += stack.rows.size();
  }
  std::vector<std::optional<double>> ratios = FamilyMedians(members, kFewestInRow);
  for (size_t i = 0; i < ratios.size(); ++i) {
    const double value = members[i].value;
    std::optional<double>& ratio = ratios[i];
    // Against a median of zero, anything else is as large as can be.
    if (ratio)
      ratio = value == 0 ? 0 : std::min(value / *ratio, std::numeric_limits<double>::max());
    if (!std::isfinite(values[i].value_or(0))) ratio = values[i];
  }
  return ratios;
}

}  // namespace ckptscope
