#include "core/model/names/other_formats.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "core/base/text.h"
#include "core/model/names/rename_suggestions.h"

namespace ckptscope {
namespace {

bool BelongsToModel(const Item& item) {
  return item.IsModelState() || item.path.ends_with("num_batches_tracked");
}

// Variables of the model that are still to be paired.
struct Unpaired {
  static Unpaired In(const Inventory& all_from, const Inventory& all_to,
                     const NameMatcher& matcher) {
    Unpaired left;
    std::vector<bool> is_taken(all_from.size());
    for (size_t i = 0; i < all_to.size(); ++i) {
      if (const std::optional<Partner>& partner = matcher.PairingOf(i)) {
        is_taken[partner->item] = true;
        if (!partner->conversion) continue;
        for (const Conversion::Piece& piece : partner->conversion->pieces)
          is_taken[piece.item] = true;
      } else if (BelongsToModel(all_to[i])) {
        left.to.push_back(i);
      }
    }
    for (size_t i = 0; i < all_from.size(); ++i) {
      if (!is_taken[i] && BelongsToModel(all_from[i])) left.from.push_back(i);
    }
    return left;
  }

  std::vector<size_t> from;
  std::vector<size_t> to;
};

// Returns pairs of a position in `from` and one in `to`.
std::vector<std::pair<size_t, size_t>> MatchEndings(std::span<const std::string> from,
                                                    std::span<const std::string> to) {
  using ByName = absl::flat_hash_map<std::string_view, std::vector<size_t>>;
  std::array<ByName, 2> by_name;
  for (size_t i = 0; i < from.size(); ++i) by_name[0][from[i]].push_back(i);
  for (size_t i = 0; i < to.size(); ++i) by_name[1][to[i]].push_back(i);
  std::vector<std::pair<size_t, size_t>> pairs;
  // A name that both sides have takes no part in the search for endings.
  absl::erase_if(by_name[0], [&](const auto& entry) {
    const auto same = by_name[1].extract(entry.first);
    if (same && same.mapped().size() == 1 && entry.second.size() == 1)
      pairs.emplace_back(entry.second.front(), same.mapped().front());
    return !same.empty();
  });
  std::vector<std::pair<size_t, size_t>> candidates;
  std::array<absl::flat_hash_map<size_t, size_t>, 2> uses;
  for (const size_t side : {0, 1}) {
    for (const auto& [name, items] : by_name.at(side)) {
      for (size_t mark = name.find('/'); mark != std::string::npos;
           mark = name.find('/', mark + 1)) {
        const auto shorter = by_name.at(1 - side).find(name.substr(mark + 1));
        if (shorter == by_name.at(1 - side).end()) continue;
        const size_t own = items.front();
        const size_t other = shorter->second.front();
        uses.at(side)[own] += items.size() * shorter->second.size();
        ++uses.at(1 - side)[other];
        candidates.push_back(side == 0 ? std::pair(own, other) : std::pair(other, own));
      }
    }
  }
  std::ranges::copy_if(candidates, std::back_inserter(pairs), [&](const auto& pair) {
    return uses[0][pair.first] == 1 && uses[1][pair.second] == 1;
  });
  return pairs;
}

// Pairs the parts of variables, and then each variable all of whose parts have a partner.
class PartMatcher {
 public:
  PartMatcher(const Layouts& from, const Layouts& to, Fusing fusing, Unpaired left,
              NameMatcher& matcher)
      : from_(from), to_(to), fusing_(fusing), left_(std::move(left)), matcher_(matcher) {}

  const std::vector<size_t>& paired() const { return paired_; }

  // The names are taken from below these scopes.
  void PairByWords(const Rename& scopes, PairedBy evidence) {
    const std::vector<VariablePart> there = PartsOf(from_, left_.from);
    const std::vector<VariablePart> here = PartsOf(to_, left_.to);
    // The 1 of "dense_1" counts Dense layers, while that of an nn.Sequential counts all layers.
    const bool counts_otherwise = from_.IsOtherThan(to_);
    const auto has_only_number = [](std::string_view layer) {
      return layer.find_first_not_of("0123456789/.") == std::string::npos;
    };
    for (const auto& [a, b] :
         MatchEndings(WordsOf(from_, there, scopes.from), WordsOf(to_, here, scopes.to))) {
      const UsualForm& origin = from_[there[a].item];
      const UsualForm& form = to_[here[b].item];
      const std::string_view origin_layer = Below(origin.layer, scopes.from);
      const std::string_view layer = Below(form.layer, scopes.to);
      const bool is_named_by_user =
          evidence == PairedBy::kRename && origin_layer.empty() && layer.empty();
      if (!is_named_by_user && counts_otherwise &&
          (has_only_number(origin_layer) || has_only_number(layer)))
        continue;
      if (origin.part_shape == form.part_shape || evidence == PairedBy::kRename)
        found_[here[b].item][here[b].number] = there[a];
    }
    Commit(evidence, Doubt::kNone);
  }

  // Follows a renamed scope that is the body of both models. Two heads of the same shapes may be
  // unrelated, and a scope with a twin may be either, so those are left to be guessed.
  void PairByRenamedBody(const Work& work) {
    const auto is_most_of_target =
        [&, all = std::ranges::count_if(to_.items().items(), BelongsToModel)](const auto& items) {
          return 2 * std::ssize(items) > all;
        };
    if (!is_most_of_target(left_.to)) return;
    const auto suggestions = SuggestRenames(from_.items(), left_.from, to_.items(), left_.to, work);
    if (suggestions.empty()) return;
    const auto& [rename, items, partners] = suggestions.front();
    const auto is_in_first_layer = [&](size_t item) {
      return to_[item].layer == to_[items.front()].layer;
    };
    if (!is_most_of_target(items) || 2 * items.size() <= left_.from.size() ||
        std::ranges::all_of(items, is_in_first_layer))
      return;
    for (size_t i = 0; i < items.size(); ++i) {
      const size_t parts = std::min(to_[items[i]].words.size(), from_[partners[i]].words.size());
      for (size_t part = 0; part < parts; ++part) found_[items[i]][part] = {partners[i], part};
    }
    Commit(PairedBy::kName, Doubt::kNone);
  }

  void PairByOrder() {
    const auto there = LayersByShapes(from_, left_.from);
    for (const auto& [shapes, layers] : LayersByShapes(to_, left_.to)) {
      const auto others = there.find(shapes);
      if (others == there.end() || others->second.size() != layers.size()) continue;
      for (size_t i = 0; i < layers.size(); ++i) {
        for (const auto& [word, part] : layers[i])
          found_[part.item][part.number] = others->second[i].at(word);
      }
    }
    Commit(PairedBy::kPosition, Doubt::kOnlyOrder);
  }

 private:
  using LayerParts = std::map<std::string, VariablePart>;
  using LayerShapes = std::map<std::string, Shape>;

  static std::string_view Below(std::string_view layer, std::string_view scope) {
    return layer.substr(std::min(layer.size(), scope.empty() ? 0 : scope.size() + 1));
  }

  static std::vector<VariablePart> PartsOf(const Layouts& side, std::span<const size_t> items) {
    std::vector<VariablePart> parts;
    for (const size_t item : items) {
      for (size_t number = 0; number < side[item].words.size(); ++number)
        parts.push_back({item, number});
    }
    return parts;
  }

  // With "/" between the words.
  static std::vector<std::string> WordsOf(const Layouts& side, std::span<const VariablePart> parts,
                                          std::string_view scope) {
    std::vector<std::string> names;
    for (const auto& [item, number] : parts) {
      std::vector<std::string> words =
          absl::StrSplit(absl::AsciiStrToLower(std::string(Below(side[item].layer, scope)) +
                                               side[item].words[number]),
                         absl::ByAnyChar("/._"), absl::SkipEmpty());
      if (words.size() > 1 && words.back() == "weight") words.pop_back();
      names.push_back(absl::StrJoin(words, "/"));
    }
    return names;
  }

  static std::map<LayerShapes, std::vector<LayerParts>> LayersByShapes(const Layouts& side,
                                                                       std::vector<size_t> items) {
    std::vector<LayerParts> layers;
    std::map<std::string_view, size_t> by_scope;
    for (const VariablePart& part : PartsOf(side, side.InCreationOrder(std::move(items)))) {
      const auto [place, is_new] = by_scope.emplace(side[part.item].layer, layers.size());
      if (is_new) layers.emplace_back();
      layers[place->second][side[part.item].words[part.number]] = part;
    }
    std::map<LayerShapes, std::vector<LayerParts>> alike;
    for (LayerParts& layer : layers) {
      LayerShapes shapes;
      for (const auto& [word, part] : layer) shapes[word] = side[part.item].part_shape;
      // Formats disagree on which direction of a bidirectional layer comes first.
      if (side[layer.begin()->second.item].layer.ends_with("reverse/")) shapes["reverse"] = {};
      alike[shapes].push_back(std::move(layer));
    }
    return alike;
  }

  void Commit(PairedBy evidence, Doubt doubt) {
    std::set<size_t> used;
    for (const auto& [item, by_number] : found_) {
      if (by_number.size() != to_[item].words.size()) continue;
      std::vector<VariablePart> parts;
      for (const auto& [number, part] : by_number) parts.push_back(part);
      const size_t origin = parts.front().item;
      const bool is_fused =
          from_[origin].words.size() != parts.size() || parts.back().item != origin;
      ConversionPtr conversion = ConversionOf(from_, parts, to_, item);
      if (is_fused && (fusing_ == Fusing::kNever || !conversion)) continue;
      matcher_.Pair(item, Partner{origin, evidence, doubt, std::move(conversion)});
      paired_.push_back(item);
      for (const VariablePart& part : parts) used.insert(part.item);
    }
    found_.clear();
    const std::set<size_t> done(paired_.begin(), paired_.end());
    std::erase_if(left_.to, [&](size_t item) { return done.contains(item); });
    std::erase_if(left_.from, [&](size_t item) { return used.contains(item); });
  }

  const Layouts& from_;
  const Layouts& to_;
  Fusing fusing_;
  Unpaired left_;
  NameMatcher& matcher_;
  std::map<size_t, std::map<size_t, VariablePart>> found_;  // By an item of `to_`, and its part.
  std::vector<size_t> paired_;
};

std::vector<size_t> ModelItemsIn(const Inventory& side, std::string_view scope) {
  std::vector<size_t> items = side.names().InScope(scope);
  std::erase_if(
      items, [&](size_t i) { return !side[i].IsModelState() || !IsInScope(side[i].path, scope); });
  return items;
}

// A fused variable needs the rest of its partner's layer.
std::vector<size_t> PairVariables(const Layouts& from, size_t origin, const Layouts& to,
                                  size_t item, NameMatcher& matcher) {
  if (from[origin].words.size() != to[item].words.size()) {
    Unpaired left{.to = {item}};
    for (size_t i = 0; i < from.items().size(); ++i) {
      if (from[i].layer == from[origin].layer && from.items()[i].IsModelState())
        left.from.push_back(i);
    }
    const auto scope_of = [](const std::string& layer) {
      return layer.substr(0, layer.size() - 1);
    };
    PartMatcher parts(from, to, Fusing::kAllowed, std::move(left), matcher);
    parts.PairByWords({scope_of(from[origin].layer), scope_of(to[item].layer)}, PairedBy::kRename);
    if (!parts.paired().empty()) return parts.paired();
  }
  matcher.Pair(
      item, Partner{origin, PairedBy::kRename, Doubt::kNone, ConversionOf(from, origin, to, item)});
  return {item};
}

}  // namespace

void PairByEndsOfNames(const Inventory& from, const Inventory& to, NameMatcher& matcher) {
  const Unpaired left = Unpaired::In(from, to, matcher);
  const auto paths_of = [](const Inventory& side, std::span<const size_t> items) {
    std::vector<std::string> paths;
    for (const size_t item : items) paths.push_back(side[item].path);
    return paths;
  };
  for (const auto& [partner, item] : MatchEndings(paths_of(from, left.from), paths_of(to, left.to)))
    matcher.Pair(left.to[item], Partner{left.from[partner], PairedBy::kName});
}

void PairByWordsAndShapes(const Layouts& from, const Layouts& to, Fusing fusing,
                          NameMatcher& matcher, const Work& work) {
  PartMatcher parts(from, to, fusing, Unpaired::In(from.items(), to.items(), matcher), matcher);
  parts.PairByWords({}, PairedBy::kName);
  if (!from.IsOtherThan(to)) parts.PairByRenamedBody(work);
  parts.PairByOrder();
}

std::vector<size_t> PairScopes(const Layouts& from, const Layouts& to, const Rename& scopes,
                               NameMatcher& matcher) {
  const std::optional<size_t> origin = from.items().FindPath(scopes.from);
  const std::optional<size_t> item = to.items().FindPath(scopes.to);
  if (origin && item) return PairVariables(from, *origin, to, *item, matcher);
  PartMatcher parts(from, to, Fusing::kAllowed,
                    {ModelItemsIn(from.items(), scopes.from), ModelItemsIn(to.items(), scopes.to)},
                    matcher);
  parts.PairByWords(scopes, PairedBy::kRename);
  parts.PairByOrder();
  return parts.paired();
}

std::vector<Ambiguity> FindAmbiguities(const Layouts& from, const Layouts& to,
                                       const NameMatcher& matcher) {
  constexpr size_t kMostCandidates = 3;
  const Unpaired left = Unpaired::In(from.items(), to.items(), matcher);
  std::map<std::pair<std::vector<std::string>, Shape>, std::vector<size_t>> alike;
  for (const size_t i : left.from) alike[{from[i].words, from[i].part_shape}].push_back(i);
  std::vector<Ambiguity> ambiguities;
  for (const size_t i : left.to) {
    const auto found = alike.find({to[i].words, to[i].part_shape});
    if (found == alike.end() || to[i].part_shape.size() < 2) continue;
    const std::vector<size_t>& all = found->second;
    ambiguities.push_back(
        {i, {all.begin(), all.begin() + std::min(all.size(), kMostCandidates)}, all.size()});
  }
  return ambiguities;
}

}  // namespace ckptscope
