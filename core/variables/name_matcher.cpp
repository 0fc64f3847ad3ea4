#include "core/variables/name_matcher.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

std::string_view WithoutSlashes(std::string_view scope) {
  while (scope.ends_with('/')) scope.remove_suffix(1);
  return scope;
}

// None if no rename applies.
absl::StatusOr<std::optional<std::string>> RenamedInTurn(
    std::string_view name, std::span<const Rename> renames,
    std::span<const std::optional<Pattern>> patterns) {
  std::optional<std::string> renamed;
  for (size_t i = 0; i < renames.size(); ++i) {
    CKPT_ASSIGN_OR_RETURN(
        std::optional<std::string> next,
        patterns[i] ? patterns[i]->Replace(name, renames[i].to) : MovedToScope(name, renames[i]));
    if (next) name = renamed.emplace(*std::move(next));
  }
  return renamed;
}

// Each release of Keras has another name for it.
std::optional<size_t> OnlyIterationCount(const Inventory& inventory) {
  std::optional<size_t> found;
  for (size_t i = 0; i < inventory.size(); ++i) {
    const Item& item = inventory[i];
    if (!item.IsOptimizerCounter() || !IsInteger(item.dtype)) continue;
    if (found) return std::nullopt;
    found = i;
  }
  return found;
}

}  // namespace

std::optional<std::string> MovedToScope(std::string_view name, const Rename& rename) {
  const std::string_view from = WithoutSlashes(rename.from);
  const std::string_view to = WithoutSlashes(rename.to);
  if (!IsInScope(name, from)) return std::nullopt;
  const std::string_view rest =
      name.substr(std::min(name.size(), from.size() + (from.empty() ? 0 : 1)));
  return fmt::format("{}{}{}", to, to.empty() || rest.empty() ? "" : "/", rest);
}

absl::StatusOr<Rename> ParseRename(std::string_view text) {
  const size_t mark = text.find('=');
  if (mark == std::string_view::npos)
    return absl::InvalidArgumentError(fmt::format("{} is not of the form OLD=NEW", Quoted(text)));
  return Rename{std::string(text.substr(0, mark)), std::string(text.substr(mark + 1))};
}

NameMatcher::NameMatcher(const Inventory& from, const Inventory& to, By by)
    : from_(from), to_(to), partners_(to.size()) {
  for (size_t i = 0; i < to.size(); ++i) {
    if (by == By::kKey) {
      partners_[i] = from.FindKey(to[i].key);
    } else if (!to[i].weight) {
      Pair(i, FindNamesake(to[i]));
    }
  }
  if (by == By::kName) PairIterations();
}

absl::StatusOr<std::vector<size_t>> NameMatcher::Add(const Rename& rename, const Work& work) {
  return AddInTurn({&rename, 1}, work);
}

absl::StatusOr<std::vector<size_t>> NameMatcher::AddInTurn(std::span<const Rename> renames,
                                                           const Work& work) {
  std::vector<std::optional<Pattern>> patterns(renames.size());
  for (size_t i = 0; i < renames.size(); ++i) {
    if (!renames[i].is_pattern) continue;
    CKPT_ASSIGN_OR_RETURN(patterns[i], Pattern::Regex(renames[i].from));
  }
  std::vector<size_t> reached;
  for (size_t i = 0; i < from_.size(); ++i) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    if (from_[i].weight) continue;
    for (const std::string* name : {&from_[i].path, &from_[i].key}) {
      CKPT_ASSIGN_OR_RETURN(const std::optional<std::string> renamed,
                            RenamedInTurn(*name, renames, patterns));
      std::optional<size_t> item = renamed ? to_.FindPath(*renamed) : std::nullopt;
      if (renamed && !item) item = to_.FindKey(*renamed);
      if (!item) continue;
      Pair(*item, i);
      reached.push_back(*item);
      reached.insert(reached.end(), to_[*item].slots.begin(), to_[*item].slots.end());
      break;
    }
  }
  return reached;
}

std::optional<size_t> NameMatcher::FindNamesake(const Item& item) const {
  if (const auto same = from_.FindPath(item.path)) return same;
  const std::optional<size_t> by_key = from_.FindKey(item.key);
  // Such keys are positions, which shift when a layer is put in.
  const auto is_named = [](const Item& one) { return one.name != ShortKey(one.key); };
  if (by_key && to_.is_object_based() && item.IsModelState() && is_named(item) &&
      is_named(from_[*by_key]))
    return std::nullopt;
  return by_key ? by_key : from_.FindKey(item.name);
}

void NameMatcher::PairIterations() {
  const std::optional<size_t> counter = OnlyIterationCount(to_);
  if (counter && !partners_[*counter]) partners_[*counter] = OnlyIterationCount(from_);
}

void NameMatcher::Pair(size_t item, std::optional<size_t> partner) {
  partners_[item] = partner;
  std::vector<size_t> left = partner ? from_[*partner].slots : std::vector<size_t>();
  for (const size_t slot : to_[item].slots) {
    const auto is_alike = [&](size_t other) {
      return from_.MeaningOf(other).slot == to_.MeaningOf(slot).slot;
    };
    // Two optimizers may each have a slot of this name.
    auto found = std::ranges::find_if(left, [&](size_t other) {
      return is_alike(other) && from_.MeaningOf(other).optimizer == to_.MeaningOf(slot).optimizer;
    });
    if (found == left.end()) found = std::ranges::find_if(left, is_alike);
    partners_[slot] = found != left.end() ? std::optional(*found) : std::nullopt;
    if (found != left.end()) left.erase(found);
  }
}

}  // namespace ckptscope
