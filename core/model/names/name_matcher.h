#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/inventory.h"

namespace ckptscope {

// From a name in one checkpoint to a name in another.
struct Rename {
  std::string from;  // A variable or a scope, by whole parts; or else a pattern.
  std::string to;
  bool is_pattern = false;

  bool operator==(const Rename&) const = default;
};

// For a rename that is no pattern. None if `name` is not in its scope.
std::optional<std::string> MovedToScope(std::string_view name, const Rename& rename);

// Reads "OLD=NEW". Either may be empty, to add or remove a scope. "\=" is a sign within a name.
absl::StatusOr<Rename> ParseRename(std::string_view text);
// Where OLD names nothing in `from`, a later "=" may have been the one that ends it.
Rename FittedTo(Rename rename, const Inventory& from);

// Which evidence pairs the variables of two checkpoints. The numbers are those of plan.proto.
enum class PairBy : std::uint8_t {
  kAuto,  // Their own names, except where those are Keras's automatic ones and the keys agree.
  kName,
  kKey  // Only a rename pairs what has two keys.
};

// As the command line spells it: "auto", "name" or "key".
absl::StatusOr<PairBy> PairByNamed(std::string_view name);

// What gave a variable its partner.
enum class PairedBy : std::uint8_t {
  kNameAndKey,
  kName,
  kKey,
  kPosition,  // The order of the layers, where neither names nor keys pair it.
  kRename,
  kWeight,  // It is a slot, and followed its weight.
  kSettings,
  kRole  // Both count the optimizer's steps.
};

// For scripts, "name_and_key"; for people, "name and key".
std::string_view PairedByName(PairedBy evidence);
std::string PairedByTitle(PairedBy evidence);

// Why a pair may be wrong, the gravest reason first.
enum class Doubt : std::uint8_t {
  kNone,
  kOtherNetwork,
  kNamesOverKeys,
  kOnlyOrder,
  kKeysOverNames
};

struct Partner {
  size_t item = 0;
  PairedBy evidence = PairedBy::kNameAndKey;
  Doubt doubt = Doubt::kNone;
};

// Finds each item of `to` its partner in `from`. A slot follows its weight, whatever either calls
// it. Both inventories must outlive the matcher.
class NameMatcher {
 public:
  NameMatcher(const Inventory& from, const Inventory& to, PairBy by = PairBy::kAuto);

  // Overrides earlier pairings. Returns the items of `to` that it reaches, slots included.
  absl::StatusOr<std::vector<size_t>> Add(const Rename& rename, const Work& work = {});
  // As one rename, in which each takes the names that the last has made.
  absl::StatusOr<std::vector<size_t>> AddInTurn(std::span<const Rename> renames,
                                                const Work& work = {});
  // Whatever their names are. Its slots follow.
  void Pair(size_t item, std::optional<Partner> partner);

  const std::optional<Partner>& PairingOf(size_t item) const { return partners_[item]; }
  std::optional<size_t> PartnerOf(size_t item) const {
    return partners_[item] ? std::optional(partners_[item]->item) : std::nullopt;
  }

 private:
  void PairByNames();
  void PairByNamesAndPositions();
  std::optional<Partner> FindNamesake(size_t number) const;
  Partner WithDoubt(size_t item, Partner partner) const;
  void PairIterations();

  const Inventory& from_;
  const Inventory& to_;
  std::vector<std::optional<Partner>> partners_;
};

struct PairingDoubt {
  std::string message;
  size_t first_item = 0;
  bool is_grave = false;  // It is not only that automatic names have yielded.
};

// Tells of the weights that name and key would pair differently, if there are any. `pairing_of` is
// asked for each item of `to`.
std::optional<PairingDoubt> FindPairingDoubt(
    const Inventory& from, const Inventory& to,
    absl::FunctionRef<std::optional<Partner>(size_t)> pairing_of);

// The only one, if there is just one. Each release of Keras has another name for it.
std::optional<size_t> OnlyIterationCount(const Inventory& inventory);

}  // namespace ckptscope
