#include "core/model/names/name_matcher.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/base/patterns/literal_starts.h"
#include "core/base/text.h"
#include "core/model/names/other_formats.h"
#include "core/model/names/positions.h"

namespace ckptscope {
namespace {

std::string_view WithoutSlashes(std::string_view scope) {
  while (scope.ends_with('/')) scope.remove_suffix(1);
  return scope;
}

// Applies the renames in order. Returns nullopt if no rename applies.
absl::StatusOr<std::optional<std::string>> ApplyRenames(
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

// Returns the items that a single rename may match, or all items if there are several renames.
std::vector<size_t> ItemsRenameMayMatch(const Inventory& from, std::span<const Rename> renames) {
  if (renames.size() != 1) return from.names().InScope("");
  const Rename& rename = renames.front();
  return rename.is_pattern
             ? from.names().StartingWithAny(LiteralStartsOf(rename.from, /*is_anchored=*/false))
             : from.names().InScope(WithoutSlashes(rename.from));
}

std::string_view SentenceFor(Doubt doubt) {
  switch (doubt) {
    case Doubt::kOtherNetwork:
      return "Names that Keras gave automatically pair {count} with another network, such as "
             "{first} with {partner}. Check that this is the right network.";
    case Doubt::kNamesOverKeys:
      return "Names and keys disagree for {count}, as when a layer is inserted or moved. The names "
             "decide: {first} pairs with {partner}, although its position differs.";
    case Doubt::kOnlyOrder:
      return "The names differ, and only the order of their layers pairs {count}, such "
             "as {first} with {partner}. Check that these are the same layers.";
    default:
      return "Names and keys disagree for {count}. Keras numbered these names, so the keys decide, "
             "as in a restore: {first} pairs with {partner}.";
  }
}

std::string NameInNetwork(const Inventory& side, size_t item) {
  const std::string_view network =
      side.has_positional_keys() ? WithoutSlashes(NetworkOf(side, item)) : "";
  return Printable(network.empty() ? side[item].path
                                   : fmt::format("{} (in {})", side[item].path, network));
}

void MarkPartners(std::span<const std::optional<Partner>> partners, std::vector<bool>& is_taken) {
  for (const std::optional<Partner>& partner : partners) {
    if (partner) is_taken[partner->item] = true;
  }
}

bool HasOwnName(const Item& item) { return item.name != item.ShortKey(); }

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
  const auto sides = SplitAtEquals(text);
  if (!sides)
    return absl::InvalidArgumentError(fmt::format("{} is not of the form OLD=NEW", Quoted(text)));
  return Rename{sides->first, sides->second};
}

Rename ResolveAmbiguousRename(Rename rename, const Inventory& from) {
  for (Rename tried = rename; !tried.is_pattern;) {
    if (!from.names().InScope(WithoutSlashes(from.model().format().AsPath(tried.from))).empty())
      return tried;
    if (!MoveToNextEquals(tried.from, tried.to)) break;
  }
  return rename;
}

absl::StatusOr<PairBy> PairByNamed(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"auto", "name", "key"});
  const auto* found = std::ranges::find(kNames, name);
  if (found != kNames.end()) return static_cast<PairBy>(found - kNames.begin());
  return absl::InvalidArgumentError(
      fmt::format("{} is not a way to pair; use auto, name or key", Quoted(name)));
}

std::string_view PairedByName(PairedBy evidence) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"name_and_key", "name", "key", "position", "rename", "weight", "settings", "role"});
  return kNames.at(static_cast<size_t>(evidence));
}

std::string PairedByTitle(PairedBy evidence) {
  std::string title(PairedByName(evidence));
  std::ranges::replace(title, '_', ' ');
  return title;
}

NameMatcher::NameMatcher(const Inventory& from, const Inventory& to, PairBy by)
    : from_(from), to_(to), partners_(to.size()) {
  if (by != PairBy::kKey) {
    if (by == PairBy::kAuto && from.has_positional_keys() && to.has_positional_keys()) {
      PairByNamesAndPositions();
    } else {
      PairByNames();
      if (HasPartialNames()) PairByEndsOfNames(from, to, *this);
    }
    PairIterations();
    return;
  }
  for (size_t i = 0; i < to.size(); ++i) {
    if (const std::optional<size_t> found = from.FindKey(to[i].key))
      partners_[i] = {*found,
                      from[*found].path == to[i].path ? PairedBy::kNameAndKey : PairedBy::kKey};
  }
}

bool NameMatcher::HasPartialNames() const {
  return from_.model().description().has_partial_names ||
         to_.model().description().has_partial_names;
}

void NameMatcher::PairByNames() {
  for (size_t i = 0; i < to_.size(); ++i) {
    if (const auto namesake = to_[i].weight ? std::nullopt : FindByNameOrKey(i))
      Pair(i, WithDoubt(i, *namesake));
  }
}

void NameMatcher::PairByNamesAndPositions() {
  const Positions positions(from_, to_);
  std::vector<bool> is_taken(from_.size());
  const auto pair_the_rest = [&](absl::FunctionRef<std::optional<Partner>(size_t)> find) {
    for (size_t i = 0; i < to_.size(); ++i) {
      const std::optional<Partner> found = to_[i].weight || partners_[i] ? std::nullopt : find(i);
      if (!found || is_taken[found->item]) continue;
      Pair(i, WithDoubt(i, *found));
      is_taken[found->item] = true;
    }
  };
  pair_the_rest([&](size_t i) -> std::optional<Partner> {
    const std::optional<PositionPair>& pair = positions.PairOf(i);
    if (!pair || !pair->has_same_keys) return std::nullopt;
    return Partner{pair->partner, PairedBy::kKey};
  });
  pair_the_rest([&](size_t i) -> std::optional<Partner> {
    std::optional<Partner> namesake = FindByNameOrKey(i);
    if (!namesake || namesake->evidence != PairedBy::kName) return namesake;
    if (positions.IsCoincidence(i, namesake->item)) return std::nullopt;
    if (positions.MayBeOtherNetwork(i, namesake->item)) namesake->doubt = Doubt::kOtherNetwork;
    return namesake;
  });
  pair_the_rest([&](size_t i) -> std::optional<Partner> {
    const std::optional<size_t> namesake = positions.names().FindByOwnName(to_[i]);
    if (!namesake) return std::nullopt;
    return Partner{*namesake, PairedBy::kName};
  });
  if (HasPartialNames()) PairByEndsOfNames(from_, to_, *this);
  MarkPartners(partners_, is_taken);
  pair_the_rest([&](size_t i) -> std::optional<Partner> {
    const std::optional<PositionPair>& pair = positions.PairOf(i);
    if (!pair) return std::nullopt;
    return Partner{pair->partner, PairedBy::kPosition, Doubt::kOnlyOrder};
  });
}

absl::StatusOr<std::vector<size_t>> NameMatcher::Add(const Rename& rename, const Work& work) {
  return AddSequence({&rename, 1}, work);
}

absl::StatusOr<std::vector<size_t>> NameMatcher::AddSequence(std::span<const Rename> typed,
                                                             const Work& work) {
  std::vector<Rename> renames(typed.begin(), typed.end());
  for (Rename& rename : renames) {
    if (!rename.is_pattern)
      rename = {from_.model().format().AsPath(rename.from), to_.model().format().AsPath(rename.to)};
  }
  std::vector<std::optional<Pattern>> patterns(renames.size());
  for (size_t i = 0; i < renames.size(); ++i) {
    if (!renames[i].is_pattern) continue;
    CKPT_ASSIGN_OR_RETURN(patterns[i], Pattern::Regex(renames[i].from));
  }
  std::vector<size_t> reached;
  for (const size_t i : ItemsRenameMayMatch(from_, renames)) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    if (from_[i].weight) continue;
    for (const std::string* name : {&from_[i].path, &from_[i].key}) {
      CKPT_ASSIGN_OR_RETURN(const std::optional<std::string> renamed,
                            ApplyRenames(*name, renames, patterns));
      std::optional<size_t> item = renamed ? to_.FindPath(*renamed) : std::nullopt;
      if (renamed && !item) item = to_.FindKey(*renamed);
      if (!item) continue;
      Pair(*item, Partner{i, PairedBy::kRename});
      reached.push_back(*item);
      reached.insert(reached.end(), to_[*item].slots.begin(), to_[*item].slots.end());
      break;
    }
  }
  return reached;
}

std::optional<Partner> NameMatcher::FindByNameOrKey(size_t number) const {
  const Item& item = to_[number];
  if (const auto same = from_.FindPath(item.path)) return Partner{*same, PairedBy::kName};
  if (const std::optional<size_t> by_key = from_.FindKey(item.key)) {
    // Object-based keys are positions, which shift when a layer is inserted.
    const bool is_other = to_.has_positional_keys() && item.IsModelState() && HasOwnName(item) &&
                          HasOwnName(from_[*by_key]);
    return is_other ? std::nullopt : std::optional(Partner{*by_key, PairedBy::kKey});
  }
  const std::optional<size_t> by_name = from_.FindKey(item.name);
  return by_name ? std::optional(Partner{*by_name, PairedBy::kName}) : std::nullopt;
}

// Checks a pair made by name against the keys, or a pair made by key against the names.
Partner NameMatcher::WithDoubt(size_t item, Partner partner) const {
  const std::optional<size_t> by_name = from_.FindPath(to_[item].path);
  const std::optional<size_t> by_key = from_.FindKey(to_[item].key);
  if (by_name == partner.item && by_key == partner.item) return {partner.item};
  if (partner.doubt != Doubt::kNone) return partner;
  if (partner.evidence == PairedBy::kKey) {
    if (by_name && by_name != partner.item) partner.doubt = Doubt::kKeysOverNames;
  } else if (by_key != partner.item && (by_key || to_.FindKey(from_[partner.item].key))) {
    partner.doubt = Doubt::kNamesOverKeys;
  }
  return partner;
}

void NameMatcher::PairIterations() {
  const std::optional<size_t> counter = OnlyIterationCount(to_);
  const std::optional<size_t> partner = OnlyIterationCount(from_);
  if (counter && partner && !partners_[*counter]) partners_[*counter] = {*partner, PairedBy::kRole};
}

void NameMatcher::Pair(size_t item, std::optional<Partner> partner) {
  partners_[item] = partner;
  std::vector<size_t> left = partner ? from_[partner->item].slots : std::vector<size_t>();
  for (const size_t slot : to_[item].slots) {
    const auto is_alike = [&](size_t other) {
      return from_.MeaningOf(other).slot == to_.MeaningOf(slot).slot;
    };
    // Two optimizers may each have a slot of this name.
    auto found = std::ranges::find_if(left, [&](size_t other) {
      return is_alike(other) && from_.MeaningOf(other).optimizer == to_.MeaningOf(slot).optimizer;
    });
    if (found == left.end()) found = std::ranges::find_if(left, is_alike);
    partners_[slot] =
        found != left.end() ? std::optional(Partner{*found, PairedBy::kWeight}) : std::nullopt;
    if (found != left.end()) left.erase(found);
  }
}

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

std::optional<PairingDoubt> FindPairingDoubt(
    const Inventory& from, const Inventory& to,
    absl::FunctionRef<std::optional<Partner>(size_t)> pairing_of) {
  std::map<Doubt, std::vector<size_t>> doubted;
  for (size_t i = 0; i < to.size(); ++i) {
    const std::optional<Partner> partner = to[i].IsModelState() ? pairing_of(i) : std::nullopt;
    if (partner && partner->doubt != Doubt::kNone) doubted[partner->doubt].push_back(i);
  }
  std::optional<PairingDoubt> all;
  for (const auto& [doubt, items] : doubted) {
    const size_t first = items.front();
    if (!all) all = {.first_item = first};
    if (!all->message.empty()) all->message += " ";
    all->message += fmt::format(
        fmt::runtime(SentenceFor(doubt)), fmt::arg("count", Counted(std::ssize(items), "weight")),
        fmt::arg("first", NameInNetwork(to, first)),
        fmt::arg("partner", NameInNetwork(from, pairing_of(first).value().item)));
    all->is_serious |= doubt != Doubt::kKeysOverNames;
  }
  return all;
}

}  // namespace ckptscope
