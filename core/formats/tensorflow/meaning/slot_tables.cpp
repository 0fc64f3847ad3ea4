#include <algorithm>
#include <map>

#include "core/formats/tensorflow/meaning/slot_keys.h"
#include "core/formats/tensorflow/meaning/tables.h"
#include "core/model/meaning.h"
#include "core/model/slot_names.h"

namespace ckptscope {

// Links each slot table to its weight table. Only their names record the link.
namespace {

class SlotTableLinker {
 public:
  SlotTableLinker(const Checkpoint& checkpoint, std::vector<KeyedTable>& tables)
      : checkpoint_(checkpoint), tables_(tables) {
    for (size_t i = 0; i < tables.size(); ++i) {
      by_name_.emplace(tables[i].name, i);
      by_last_part_.emplace(LastPart(tables[i].name), i);
    }
  }

  void Link() {
    for (KeyedTable& table : tables_) {
      if (table.layout == KeyedTable::Layout::kDeepRec) LinkDeepRec(table);
      if (table.layout != KeyedTable::Layout::kRecommendersAddons ||
          KindOf(checkpoint_.tensor(table.values.front()).dtype) != DTypeKind::kFloat)
        continue;
      if (LastPart(table.name).starts_with(kShardListMark)) {
        LinkShardList(table);
      } else {
        LinkShards(table);
      }
    }
  }

 private:
  static std::string_view ScopeOf(std::string_view name) {
    return name.substr(0, std::max(name.size() - LastPart(name).size(), size_t{1}) - 1);
  }

  static bool HaveSameSize(const KeyedTable& a, const KeyedTable& b) {
    return a.rows > 0 && a.rows == b.rows && a.dim == b.dim;
  }

  // A slot's name is its table's name plus one component, as for dense weights. Users rename
  // optimizers, so any component is accepted. If an unrelated scope also comes first, the two
  // tables must have the same size.
  void LinkDeepRec(KeyedTable& table) const {
    const std::string_view suffix = LastPart(table.name);
    const std::string scope(ScopeOf(table.name));
    if (scope.empty() || suffix.starts_with("block")) return;
    std::optional<SlotKind> kind = SlotOfSuffix(
        suffix, [&](const std::string& other) { return by_name_.contains(scope + "/" + other); });
    ForEachTail(scope, [&](std::string_view front, std::string_view owner) {
      const auto found = by_name_.find(owner);
      if (found == by_name_.end()) return false;
      if (const auto keras = KnownOptimizer(LastPart(front)); keras && !kind)
        kind = {*keras, suffix};
      if (!kind && (owner.starts_with(front) || HaveSameSize(table, tables_[found->second])))
        kind = {WithoutNumber(suffix).stem, suffix};
      if (kind) table.slot_of = found->second;
      return kind.has_value();
    });
    if (!kind) return;
    table.slot = kind->name;
    table.optimizer = kind->optimizer;
  }

  // A slot is named "<slot>/<table>_<middle>_<slot>". The middle is a TF1 optimizer's name, any
  // name that Keras gives, or nothing. A weight table's scope is its own name, or the end of that
  // name.
  void LinkShards(KeyedTable& table) const {
    const std::string_view name = LastPart(table.name);
    std::string scope(ScopeOf(table.name));
    std::string slot(WithoutNumber(LastPart(scope)).stem);
    std::optional<std::string_view> optimizer = KnownOptimizer(LastPart(ScopeOf(scope)));
    bool has_optimizer_inside = false;
    for (size_t cut = name.find('_'); cut != std::string_view::npos;
         cut = name.find('_', cut + 1)) {
      const std::string_view rest = name.substr(cut + 1);
      const auto known = KnownOptimizer(rest.substr(0, rest.find('_')));
      if (!known || rest.find('_') == std::string_view::npos ||
          !by_last_part_.contains(name.substr(0, cut)))
        continue;
      optimizer = known;
      has_optimizer_inside = true;
      if (!name.ends_with("_" + slot)) slot = LastWordOf(name);
    }
    std::ranges::replace(scope, '/', '_');
    // "wide/linear" and "fm/v" are weights, so a slot-like name counts only if a matching table
    // exists.
    const std::vector<size_t> owners = PossibleOwners(table, "_");
    const bool is_named_as_slot =
        (optimizer || (IsKnownSlot(slot) && !owners.empty())) && !scope.ends_with(name);
    const bool fits_a_table = std::ranges::any_of(
        owners, [&](size_t owner) { return HaveSameSize(table, tables_[owner]); });
    if (!has_optimizer_inside &&
        (!name.ends_with("_" + slot) || (!is_named_as_slot && !fits_a_table)))
      return;
    table.slot = slot;
    table.optimizer = optimizer.value_or("");
    table.slot_of = ChooseOwner(table, owners);
  }

  // "tables_of_<table>.S<middle>.S<slot>", where .S is a slash within an edge's name.
  void LinkShardList(KeyedTable& table) const {
    const std::string_view name = LastPart(table.name);
    const std::string_view holder = LastPart(ScopeOf(table.name));
    const size_t mark = name.rfind(".S");
    if (mark == std::string_view::npos) return;
    table.slot_of = ChooseOwner(table, PossibleOwners(table, ".S"));
    // An optimizer holds a slot under the slot's own name.
    if (table.slot_of || holder == name.substr(kShardListMark.size()))
      table.slot = name.substr(mark + 2);
  }

  static std::string_view LastWordOf(std::string_view name) {
    return name.substr(name.rfind('_') + 1);
  }

  // If several tables have the same name, only their row counts can tell them apart.
  std::optional<size_t> ChooseOwner(const KeyedTable& slot, std::vector<size_t> owners) const {
    if (owners.size() > 1)
      std::erase_if(owners, [&](size_t owner) { return tables_[owner].rows != slot.rows; });
    return owners.size() == 1 ? std::optional(owners.front()) : std::nullopt;
  }

  // Returns the tables whose last component is the longest prefix of the slot's last component.
  std::vector<size_t> PossibleOwners(const KeyedTable& slot, std::string_view separator) const {
    const std::string_view name = LastPart(slot.name);
    for (size_t cut = name.rfind(separator); cut != std::string_view::npos && cut > 0;
         cut = name.rfind(separator, cut - 1)) {
      std::vector<size_t> owners;
      for (auto [each, end] = by_last_part_.equal_range(name.substr(0, cut)); each != end; ++each) {
        if (tables_[each->second].dim == slot.dim) owners.push_back(each->second);
      }
      if (!owners.empty()) return owners;
    }
    return {};
  }

  const Checkpoint& checkpoint_;
  std::vector<KeyedTable>& tables_;
  std::map<std::string_view, size_t> by_name_;
  std::multimap<std::string_view, size_t> by_last_part_;
};

}  // namespace

void LinkSlotTables(const Checkpoint& checkpoint, std::vector<KeyedTable>& tables) {
  SlotTableLinker(checkpoint, tables).Link();
}

}  // namespace ckptscope
