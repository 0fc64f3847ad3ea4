#include "core/model/names/other_formats.h"

#include <algorithm>
#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

std::string_view LastWordOf(const Item& item) {
  return std::string_view(item.path).substr(item.path.find_last_of("/.") + 1);
}

bool IsKernelOfTensorFlow(const Item& item) {
  return item.shape.size() > 1 &&
         (LastWordOf(item).ends_with("kernel") || LastWordOf(item).ends_with("weights"));
}

bool IsKernelOfTorch(const Item& item) {
  return item.shape.size() > 1 && LastWordOf(item) == "weight";
}

// From TensorFlow's [space…, in, out] to PyTorch's [out, in, space…].
std::vector<size_t> AxesTowardsTorch(size_t rank) {
  std::vector<size_t> axes = {rank - 1, rank - 2};
  for (size_t axis = 0; axis + 2 < rank; ++axis) axes.push_back(axis);
  return axes;
}

std::string TorchWordFor(const Item& item) {
  static const std::map<std::string_view, std::string_view> kWords = {
      {"kernel", "weight"},
      {"weights", "weight"},
      {"embeddings", "weight"},
      {"gamma", "weight"},
      {"beta", "bias"},
      {"biases", "bias"},
      {"moving_mean", "running_mean"},
      {"moving_variance", "running_var"}};
  const std::string_view last = LastWordOf(item);
  return std::string(kWords.contains(last) ? kWords.at(last) : last);
}

std::string ScopeOfItem(const Item& item) {
  return item.path.substr(0, item.path.size() - LastWordOf(item).size());
}

// With "/" between them.
std::string WordsOf(const Item& item) {
  std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(ScopeOfItem(item) + TorchWordFor(item)),
                     absl::ByAnyChar("/._"), absl::SkipEmpty());
  if (words.size() > 1 && words.back() == "weight") words.pop_back();
  return absl::StrJoin(words, "/");
}

bool BelongsToModel(const Item& item) {
  return item.IsModelState() || LastWordOf(item) == "num_batches_tracked";
}

// The variables of the model that have no partner yet.
struct Unpaired {
  Unpaired(const Inventory& all_from, const Inventory& all_to, const NameMatcher& matcher) {
    std::vector<bool> is_taken(all_from.size());
    for (size_t i = 0; i < all_to.size(); ++i) {
      if (const std::optional<size_t> partner = matcher.PartnerOf(i)) {
        is_taken[*partner] = true;
      } else if (BelongsToModel(all_to[i])) {
        to.push_back(i);
      }
    }
    for (size_t i = 0; i < all_from.size(); ++i) {
      if (!is_taken[i] && BelongsToModel(all_from[i])) from.push_back(i);
    }
  }

  std::vector<size_t> from;
  std::vector<size_t> to;
};

// Returns pairs of an item of `from` and one of `to`.
std::vector<std::pair<size_t, size_t>> MatchEndings(const Inventory& from, const Inventory& to,
                                                    const Unpaired& left,
                                                    std::string (*name_of)(const Item&)) {
  using ByName = absl::flat_hash_map<std::string, std::vector<size_t>>;
  std::array<ByName, 2> by_name;
  for (const size_t i : left.from) by_name[0][name_of(from[i])].push_back(i);
  for (const size_t i : left.to) by_name[1][name_of(to[i])].push_back(i);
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

// A layer's variables by PyTorch's word for each, and their shapes in PyTorch's layout.
using LayerItems = std::map<std::string, size_t>;
using LayerShapes = std::map<std::string, Shape>;

std::map<LayerShapes, std::vector<LayerItems>> LayersByShapes(const Inventory& side,
                                                              std::vector<size_t> items) {
  const std::vector<ObjectFacts>& objects = side.model().stored().listing().objects;
  std::erase_if(items, [&](size_t i) { return !side[i].IsModelState(); });
  std::ranges::stable_sort(items, NaturalLess, [&](size_t i) { return side[i].ShortKey(); });
  if (!objects.empty())
    std::ranges::stable_sort(items, {},
                             [&](size_t i) { return objects[IndexOf(side[i].tensor)].order; });
  std::vector<LayerItems> layers;
  std::map<std::string, size_t> by_scope;
  for (const size_t item : items) {
    const auto [place, is_new] = by_scope.emplace(ScopeOfItem(side[item]), layers.size());
    if (is_new) layers.emplace_back();
    layers[place->second][TorchWordFor(side[item])] = item;
  }
  std::map<LayerShapes, std::vector<LayerItems>> alike;
  for (LayerItems& layer : layers) {
    LayerShapes shapes;
    for (const auto& [word, item] : layer) {
      const Shape& shape = side[item].shape;
      shapes[word] = IsKernelOfTensorFlow(side[item])
                         ? PermutedShape(shape, AxesTowardsTorch(shape.size()))
                         : shape;
    }
    alike[shapes].push_back(std::move(layer));
  }
  return alike;
}

}  // namespace

void PairByEndsOfNames(const Inventory& from, const Inventory& to, NameMatcher& matcher) {
  for (const auto& [partner, item] :
       MatchEndings(from, to, {from, to, matcher}, [](const Item& each) { return each.path; }))
    matcher.Pair(item, Partner{partner, PairedBy::kName});
}

void PairByWordsAndShapes(const Inventory& from, const Inventory& to, NameMatcher& matcher) {
  // The 1 of "dense_1" counts Dense layers, while that of an nn.Sequential counts all layers.
  const bool counts_otherwise = HaveOtherLayouts(from, to);
  const auto has_only_number = [](const Item& item) {
    return ScopeOfItem(item).find_first_not_of("0123456789/.") == std::string::npos;
  };
  for (const auto& [partner, item] : MatchEndings(from, to, {from, to, matcher}, WordsOf)) {
    if (counts_otherwise && (has_only_number(from[partner]) || has_only_number(to[item]))) continue;
    if (PermutedShape(to[item].shape, AxesLike(from[partner], to[item])) == from[partner].shape)
      matcher.Pair(item, Partner{partner, PairedBy::kName});
  }
  const Unpaired left(from, to, matcher);
  const auto there = LayersByShapes(from, left.from);
  for (const auto& [shapes, layers] : LayersByShapes(to, left.to)) {
    const auto others = there.find(shapes);
    if (others == there.end() || others->second.size() != layers.size()) continue;
    for (size_t i = 0; i < layers.size(); ++i) {
      for (const auto& [word, item] : layers[i])
        matcher.Pair(item,
                     Partner{others->second[i].at(word), PairedBy::kPosition, Doubt::kOnlyOrder});
    }
  }
}

bool HaveOtherLayouts(const Inventory& a, const Inventory& b) {
  const auto leaning_of = [](const Inventory& side) {
    return int{std::ranges::any_of(side.items(), IsKernelOfTorch)} -
           int{std::ranges::any_of(side.items(), IsKernelOfTensorFlow)};
  };
  return leaning_of(a) * leaning_of(b) < 0;
}

std::vector<size_t> AxesLike(const Item& wanted, const Item& other) {
  const size_t rank = other.shape.size();
  if (wanted.shape.size() != rank) return {};
  if (IsKernelOfTorch(wanted) && IsKernelOfTensorFlow(other)) return AxesTowardsTorch(rank);
  if (!IsKernelOfTensorFlow(wanted) || !IsKernelOfTorch(other)) return {};
  const std::vector<size_t> forth = AxesTowardsTorch(rank);
  std::vector<size_t> back(rank);
  for (size_t axis = 0; axis < rank; ++axis) back[forth[axis]] = axis;
  return back;
}

Shape PermutedShape(const Shape& shape, std::span<const size_t> axes) {
  Shape permuted = shape;
  for (size_t axis = 0; axis < axes.size(); ++axis) permuted[axis] = shape[axes[axis]];
  return permuted;
}

}  // namespace ckptscope
