#include "core/model/inventory.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/model/slot_names.h"
#include "core/model/variable_view.h"

namespace ckptscope {
namespace {

std::optional<size_t> FindIn(const absl::flat_hash_map<std::string_view, size_t>& map,
                             std::string_view name) {
  const auto found = map.find(name);
  return found != map.end() ? std::optional(found->second) : std::nullopt;
}

void AddItems(const Model& model, VariableId id, const VariableView& view, bool has_every_key,
              std::vector<Item>& items) {
  const Variable& variable = model.variable(id);
  const auto add = [&](TensorId tensor, const TensorInfo& values, std::string key,
                       std::string path) {
    const auto suffix_size = static_cast<uint8_t>(key.size() - model.ShortKey(key).size());
    items.push_back({.key = std::move(key),
                     .name = model.NameOf(id),
                     .path = std::move(path),
                     .variable = id,
                     .tensor = tensor,
                     .table = variable.table,
                     .role = model.meaning(id).role,
                     .dtype = values.dtype,
                     .encoding = values.encoding,
                     .shape = values.shape,
                     .counts_for_optimizer = model.meaning(id).is_optimizer_counter,
                     .key_suffix_size = suffix_size});
  };
  const std::string path = ValidUtf8(view.PathOf(id));
  if (variable.table != nullptr) {
    add(variable.table->values.front(), view.checkpoint()->tensor(view.TensorOf(id)),
        variable.table->name, path);
    return;
  }
  // A slot may be stored in pieces, each under a key of its own.
  const std::vector<TensorId> pieces = model.ValuesOf(id, {}).parts;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const TensorInfo& info = model.stored().tensor(pieces[i]);
    if (model.meaning(pieces[i]).is_bookkeeping && !has_every_key) continue;
    add(pieces[i], info, info.key, pieces.size() == 1 ? path : fmt::format("{} part {}", path, i));
    if (pieces.size() > 1) items.back().name = info.key;
  }
  for (size_t i = pieces.size(); has_every_key && i < variable.tensors.size(); ++i) {
    const TensorInfo& copy = model.stored().tensor(variable.tensors[i]);
    add(variable.tensors[i], copy, copy.key, fmt::format("{} copy {}", path, i + 1));
    items.back().role = Role::kOther;
  }
}

}  // namespace

bool Item::IsOptimizerState() const {
  return role == Role::kSlot || role == Role::kMovingAverage || IsOptimizerCounter();
}

bool Item::IsGlobalStep() const {
  return role == Role::kCounter &&
         (LastPart(name) == "global_step" || LastPart(ShortKey()) == "global_step");
}

absl::StatusOr<bool> Item::Matches(const Pattern& pattern) const {
  for (const std::string_view spelling : std::array<std::string_view, 3>{key, name, path}) {
    CKPT_ASSIGN_OR_RETURN(const bool matches, pattern.Search(spelling));
    if (matches) return true;
  }
  return false;
}

bool Item::HasShapeOf(const Item& other) const {
  if (table == nullptr || other.table == nullptr)
    return table == other.table && shape == other.shape;
  return table->layout == other.table->layout && table->dim == other.table->dim;
}

Inventory::Inventory(std::shared_ptr<const Model> model, Coverage coverage)
    : model_(std::move(model)) {
  const VariableView view(*model_);
  items_.reserve(model_->variables().size());
  for (size_t i = 0; i < model_->variables().size(); ++i)
    AddItems(*model_, static_cast<VariableId>(i), view, coverage == Coverage::kEveryKey, items_);
  std::ranges::sort(items_, NaturalLess, &Item::path);

  std::vector<size_t> item_of_variable(model_->variables().size());
  for (size_t i = 0; i < items_.size(); ++i) {
    if (items_[i].role == model_->meaning(items_[i].variable).role)
      item_of_variable[IndexOf(items_[i].variable)] = i;
    by_key_.emplace(items_[i].key, i);
    by_path_.emplace(items_[i].path, i);
  }
  for (size_t i = 0; i < items_.size(); ++i) {
    const std::optional<VariableId> weight = model_->variable(items_[i].variable).slot_of;
    if (!weight) continue;
    items_[i].weight = item_of_variable[IndexOf(*weight)];
    items_[*items_[i].weight].slots.push_back(i);
  }
}

TensorHandle Inventory::JoinedValuesOf(size_t item) const {
  if (items_[item].table == nullptr) return ValuesOf(item);
  return {JoinTensors(model_->shared_stored(),
                      {model_->ValuesOf(items_[item].variable, items_[item].key)})};
}

absl::Status Inventory::CheckHasValues() const {
  if (has_values()) return absl::OkStatus();
  return HasNoValues(model_->save());
}

std::optional<size_t> Inventory::FindKey(std::string_view key) const {
  return FindIn(by_key_, key);
}

std::optional<size_t> Inventory::FindPath(std::string_view path) const {
  return FindIn(by_path_, path);
}

const NameIndex& Inventory::names() const {
  return names_.Get(0, [this] {
    std::vector<NameIndex::Entry> entries;
    for (size_t i = 0; i < size(); ++i) {
      entries.push_back({items_[i].path, i});
      if (items_[i].key != items_[i].path) entries.push_back({items_[i].key, i});
    }
    return NameIndex(std::move(entries));
  });
}

std::string_view Inventory::PlaceOf(size_t item) const {
  const std::string& path = MeaningOf(item).path_in_model.str();
  return path.empty() ? items_[item].ShortKey() : path;
}

bool IsInScope(std::string_view name, std::string_view scope) {
  return scope.empty() ||
         (name.starts_with(scope) && (name.size() == scope.size() || name[scope.size()] == '/'));
}

}  // namespace ckptscope
