#include "core/model/names/positions.h"

#include <algorithm>
#include <map>
#include <set>

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

// A scope whose members are keyed by position.
struct Network {
  size_t keys_hash = 0;
  size_t shapes_hash = 0;  // A hash of both the keys and the shapes.
  std::set<std::string_view> members;
};

// Indexes one side's items by stored key, or by their place in the object graph.
class KeyLayout {
 public:
  KeyLayout(const Inventory& side, bool by_stored_key)
      : side_(side), by_stored_key_(by_stored_key) {
    for (size_t i = 0; i < side.size(); ++i) {
      if (side[i].weight) continue;
      by_key_.emplace(KeyOf(i), i);
      if (!side[i].IsModelState()) continue;
      for (const std::string_view scope : NetworksOf(i)) {
        Network& network = networks_[scope];
        const std::string_view within = KeyOf(i).substr(scope.size());
        network.members.insert(within.substr(0, within.find('/')));
        network.keys_hash += absl::HashOf(within);
        network.shapes_hash += absl::HashOf(within, side[i].shape);
      }
    }
    for (const auto& [scope, network] : networks_) ++alike_[network.shapes_hash];
  }

  std::string_view KeyOf(size_t item) const {
    return by_stored_key_ ? side_[item].ShortKey() : side_.PlaceOf(item);
  }

  std::optional<size_t> Find(std::string_view key) const {
    const auto found = by_key_.find(key);
    return found != by_key_.end() ? std::optional(found->second) : std::nullopt;
  }

  // Returns the enclosing networks' scopes, outermost first, each with a trailing slash.
  std::vector<std::string_view> NetworksOf(size_t item) const {
    constexpr size_t kMostNested = 16;
    const std::string_view key = KeyOf(item);
    std::vector<std::string_view> scopes;
    // In a Keras file the layers are keyed by position, and the numbers are only a layer's own
    // weights.
    const bool is_of_keras = side_.model().description().has_partial_names;
    std::string_view before;
    for (const std::string_view part : PartsOf(key)) {
      const bool is_position =
          is_of_keras ? std::exchange(before, part) == "layers" : IsPosition(part);
      if (is_position && scopes.size() < kMostNested)
        scopes.push_back(key.substr(0, part.data() - key.data()));
    }
    return scopes;
  }

  const Network* NetworkAt(std::string_view scope) const {
    const auto found = networks_.find(scope);
    return found != networks_.end() ? &found->second : nullptr;
  }

  bool IsUnlikeOthers(const Network& network) const { return alike_.at(network.shapes_hash) == 1; }

 private:
  const Inventory& side_;
  bool by_stored_key_;
  absl::flat_hash_map<std::string_view, size_t> by_key_;
  std::map<std::string_view, Network> networks_;
  absl::flat_hash_map<size_t, int> alike_;
};

// A nested network is itself keyed by position. If the outer network gained or lost a member, a
// similar network may now have that position, so the shapes must identify the nested network.
bool IsInSameNetwork(size_t item, const KeyLayout& from, const KeyLayout& to) {
  const std::vector<std::string_view> scopes = to.NetworksOf(item);
  bool is_in_place = true;
  for (const std::string_view scope : scopes) {
    const Network* here = to.NetworkAt(scope);
    const Network* there = from.NetworkAt(scope);
    if (here == nullptr || there == nullptr) return false;
    if (is_in_place ? here->keys_hash == there->keys_hash
                    : here->shapes_hash == there->shapes_hash && to.IsUnlikeOthers(*here) &&
                          from.IsUnlikeOthers(*there))
      return true;
    is_in_place = is_in_place && here->members == there->members;
  }
  return scopes.empty();
}

// Where the layers of a Sequential or functional model begin in a key, in Keras 2 or 3.
std::optional<size_t> StartOfLayers(std::string_view place) {
  for (const std::string_view part : PartsOf(place)) {
    if (part == "_functional" || part == "_operations" || part == "_layers" ||
        (part.starts_with("layer") && IsPosition(part)))
      return part.data() - place.data();
  }
  return std::nullopt;
}

using Layer = std::vector<size_t>;
// Layers grouped by network and kind, each group in execution order.
using LayersByKind = std::map<std::pair<std::string_view, std::string>, std::vector<Layer>>;

LayersByKind LayersOf(const Inventory& side) {
  std::vector<size_t> order;
  for (size_t i = 0; i < side.size(); ++i) {
    if (side[i].IsModelState() && StartOfLayers(side.PlaceOf(i))) order.push_back(i);
  }
  std::ranges::sort(order, NaturalLess, [&](size_t i) { return side.PlaceOf(i); });
  const auto owner_of = [&](size_t i) {
    return side.PlaceOf(i).substr(0, side.PlaceOf(i).rfind('/'));
  };
  LayersByKind kinds;
  for (const size_t i : order) {
    std::vector<Layer>& layers = kinds[{NetworkOf(side, i), AutomaticNames::KindOfLayer(side[i])}];
    if (layers.empty() || owner_of(layers.back().front()) != owner_of(i)) layers.emplace_back();
    layers.back().push_back(i);
  }
  return kinds;
}

// Returns the weight in `other` with the same name and shape for each weight of `layer`. The result
// is empty unless every weight has a match.
std::vector<size_t> MatchLayer(const Inventory& from, const Layer& other, const Inventory& to,
                               const Layer& layer) {
  absl::flat_hash_map<std::string_view, size_t> by_name;
  for (const size_t each : other) by_name.emplace(LastPart(from[each].name), each);
  std::vector<size_t> partners;
  for (const size_t item : layer) {
    const auto found = by_name.find(LastPart(to[item].name));
    if (found == by_name.end() || !to[item].HasShapeOf(from[found->second])) return {};
    partners.push_back(found->second);
  }
  return partners;
}

}  // namespace

bool IsPosition(std::string_view part) {
  for (const std::string_view word : {"layer_with_weights-", "layer-"}) {
    if (part.starts_with(word)) part.remove_prefix(word.size());
  }
  return !part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string_view NetworkOf(const Inventory& side, size_t item) {
  const std::string_view place = side.PlaceOf(item);
  if (const std::optional<size_t> start = StartOfLayers(place)) return place.substr(0, *start);
  return place.substr(0, std::ranges::count(place, '/') > 1 ? place.find('/') + 1 : 0);
}

Positions::Positions(const Inventory& from, const Inventory& to)
    : from_(from), to_(to), names_(from, to), pairs_(to.size()), is_taken_(from.size()) {
  PairByKeys(/*by_stored_key=*/false);
  PairByKeys(/*by_stored_key=*/true);
  PairByOrder();
  CountAutomaticNames();
}

bool Positions::IsCoincidence(size_t item, size_t namesake) const {
  if (!to_[item].IsModelState() || !from_[namesake].IsModelState() ||
      !names_.IsAutomatic(to_[item]))
    return false;
  const NameCounts& here = counts_.at(NetworkOf(to_, item));
  if (NetworkOf(to_, item) != NetworkOf(from_, namesake))
    return here.in_source > 0 || counts_.at(NetworkOf(from_, namesake)).in_target > 0;
  return 2 * here.in_both <= std::min(here.in_source, here.in_target);
}

bool Positions::MayBeOtherNetwork(size_t item, size_t namesake) const {
  const std::string_view here = NetworkOf(to_, item);
  const std::string_view there = NetworkOf(from_, namesake);
  // If one path ends with the other, the same network may have been saved from an outer object.
  return source_networks_ > 1 && names_.IsAutomatic(to_[item]) && here != there &&
         !to_.PlaceOf(item).ends_with(from_.PlaceOf(namesake)) &&
         !from_.PlaceOf(namesake).ends_with(to_.PlaceOf(item));
}

void Positions::Pair(size_t item, std::optional<size_t> partner, bool has_same_keys) {
  if (pairs_[item] || !partner || is_taken_[*partner] ||
      !names_.DifferOnlyAutomatically(to_[item], from_[*partner]))
    return;
  pairs_[item] = {*partner, has_same_keys};
  is_taken_[*partner] = true;
}

void Positions::PairByKeys(bool by_stored_key) {
  const KeyLayout there(from_, by_stored_key);
  const KeyLayout here(to_, by_stored_key);
  for (size_t i = 0; i < to_.size(); ++i) {
    if (!to_[i].weight && IsInSameNetwork(i, there, here))
      Pair(i, there.Find(here.KeyOf(i)), /*has_same_keys=*/true);
  }
}

// Pairs layers of the same kind in order, such as first Dense with first Dense, while shapes agree.
void Positions::PairByOrder() {
  const LayersByKind there = LayersOf(from_);
  for (const auto& [kind, layers] : LayersOf(to_)) {
    const auto others = there.find(kind);
    if (others == there.end()) continue;
    for (size_t i = 0; i < std::min(layers.size(), others->second.size()); ++i) {
      const std::vector<size_t> partners = MatchLayer(from_, others->second[i], to_, layers[i]);
      if (partners.empty()) break;
      for (size_t j = 0; j < partners.size(); ++j)
        Pair(layers[i][j], partners[j], /*has_same_keys=*/false);
    }
  }
}

void Positions::CountAutomaticNames() {
  for (size_t i = 0; i < from_.size(); ++i) {
    if (from_[i].IsModelState())
      counts_[NetworkOf(from_, i)].in_source += names_.IsAutomatic(from_[i]) ? 1 : 0;
  }
  source_networks_ =
      std::ranges::count_if(counts_, [](const auto& each) { return each.second.in_source > 0; });
  for (size_t i = 0; i < to_.size(); ++i) {
    if (!to_[i].IsModelState() || !names_.IsAutomatic(to_[i])) continue;
    NameCounts& counts = counts_[NetworkOf(to_, i)];
    ++counts.in_target;
    const std::optional<size_t> namesake = from_.FindPath(to_[i].path);
    if (namesake && NetworkOf(from_, *namesake) == NetworkOf(to_, i)) ++counts.in_both;
  }
}

}  // namespace ckptscope
