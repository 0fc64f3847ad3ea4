#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/inventory.h"

namespace ckptscope {

// Maps a name in one checkpoint to a name in another.
struct Rename {
  std::string from;  // A variable or scope, matched by whole components, or a pattern.
  std::string to;
  bool is_pattern = false;

  bool operator==(const Rename&) const = default;
};

// Applies a rename that is not a pattern. Returns nullopt if `name` is outside the renamed scope.
std::optional<std::string> MovedToScope(std::string_view name, const Rename& rename);

// Parses "OLD=NEW". Either side may be empty, to add or remove a scope. "\=" is a literal "=".
absl::StatusOr<Rename> ParseRename(std::string_view text);
// A name may contain "=". If OLD matches nothing in `from`, tries splitting at each later "=".
Rename ResolveAmbiguousRename(Rename rename, const Inventory& from);

// How to pair the variables of two checkpoints. The numbers match plan.proto.
enum class PairBy : std::uint8_t {
  kAuto,  // By name, but by key where Keras generated the names and the keys agree.
  kName,
  kKey  // By key. Variables with different keys pair only through a rename.
};

// As the command line spells it: "auto", "name" or "key".
absl::StatusOr<PairBy> PairByNamed(std::string_view name);

// How a variable was paired.
enum class PairedBy : std::uint8_t {
  kNameAndKey,
  kName,
  kKey,
  kPosition,  // By layer order, where neither names nor keys match.
  kRename,
  kWeight,  // A slot is paired through its weight.
  kSettings,
  kRole  // Both variables count the optimizer's steps.
};

// For scripts, "name_and_key"; for people, "name and key".
std::string_view PairedByName(PairedBy evidence);
std::string PairedByTitle(PairedBy evidence);

// Why a pair may be wrong, with the most serious reason first.
enum class Doubt : std::uint8_t {
  kNone,
  kOtherNetwork,
  kNamesOverKeys,
  kOnlyOrder,
  kKeysOverNames
};

struct Conversion;  // layouts.h

struct Partner {
  size_t item = 0;
  PairedBy evidence = PairedBy::kNameAndKey;
  Doubt doubt = Doubt::kNone;
  // Set if the pair needed it to be found. It may draw on more items than `item`.
  std::shared_ptr<const Conversion> conversion;
};

// Finds a partner in `from` for each item of `to`. A slot is paired through its weight, whatever
// the slot is called. Both inventories must outlive the matcher.
class NameMatcher {
 public:
  NameMatcher(const Inventory& from, const Inventory& to, PairBy by = PairBy::kAuto);

  // Overrides earlier pairings. Returns the items of `to` that the rename pairs, including slots.
  absl::StatusOr<std::vector<size_t>> Add(const Rename& rename, const Work& work = {});
  // Like Add, but applies each rename to the result of the previous rename.
  absl::StatusOr<std::vector<size_t>> AddSequence(std::span<const Rename> typed,
                                                  const Work& work = {});
  // Pairs `item` regardless of names, and then pairs its slots.
  void Pair(size_t item, std::optional<Partner> partner);

  const std::optional<Partner>& PairingOf(size_t item) const { return partners_[item]; }
  std::optional<size_t> PartnerOf(size_t item) const {
    return partners_[item] ? std::optional(partners_[item]->item) : std::nullopt;
  }

 private:
  bool HasPartialNames() const;
  void PairByNames();
  void PairByNamesAndPositions();
  std::optional<Partner> FindByNameOrKey(size_t number) const;
  Partner WithDoubt(size_t item, Partner partner) const;
  void PairIterations();

  const Inventory& from_;
  const Inventory& to_;
  std::vector<std::optional<Partner>> partners_;
};

struct PairingDoubt {
  std::string message;
  size_t first_item = 0;
  bool is_serious = false;  // False if the only doubt is that keys overrode automatic names.
};

// Describes the weights that name and key would pair differently, if there are any. `pairing_of`
// returns the partner of an item of `to`.
std::optional<PairingDoubt> FindPairingDoubt(
    const Inventory& from, const Inventory& to,
    absl::FunctionRef<std::optional<Partner>(size_t)> pairing_of);

// Finds the optimizer's iteration counter, if there is exactly one. Its name varies by Keras
// version.
std::optional<size_t> OnlyIterationCount(const Inventory& inventory);

}  // namespace ckptscope
