#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/variables/inventory.h"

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

// Reads "OLD=NEW". Either may be empty, to add or remove a scope.
absl::StatusOr<Rename> ParseRename(std::string_view text);

// Finds each item of `to` its partner in `from`: by the variable's own name, then by key. A slot
// follows its weight, whatever either calls it. Both inventories must outlive the matcher.
class NameMatcher {
 public:
  // By key, only a rename pairs what has two keys.
  enum class By : std::uint8_t { kName, kKey };

  NameMatcher(const Inventory& from, const Inventory& to, By by = By::kName);

  // Overrides earlier pairings. Returns the items of `to` that it reaches, slots included.
  absl::StatusOr<std::vector<size_t>> Add(const Rename& rename, const Work& work = {});

  // As one rename, in which each takes the names that the last has made.
  absl::StatusOr<std::vector<size_t>> AddInTurn(std::span<const Rename> renames,
                                                const Work& work = {});
  // Whatever their names are. Its slots follow.
  void Pair(size_t item, std::optional<size_t> partner);

  std::optional<size_t> PartnerOf(size_t item) const { return partners_[item]; }

 private:
  std::optional<size_t> FindNamesake(const Item& item) const;
  void PairIterations();

  const Inventory& from_;
  const Inventory& to_;
  std::vector<std::optional<size_t>> partners_;
};

}  // namespace ckptscope
