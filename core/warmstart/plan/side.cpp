#include "core/warmstart/plan/side.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/model/table_tensors.h"

namespace ckptscope {

Side::Side(std::shared_ptr<const Model> opened) : Inventory(std::move(opened)) {
  const std::optional<Graph>& graph = model().graph();
  // The nodes of a TF2 SavedModel are not named as the program's variables were.
  knows_graph_names_ = graph && graph->objects.empty() && !is_object_based();
  for (size_t i = 0; i < size(); ++i) {
    first_names_.push_back(graph_names_.size());
    const Item& item = (*this)[i];
    if (knows_graph_names_ && graph->variables.contains(item.key) && item.table == nullptr) {
      AddFromGraph(i, graph->variables.at(item.key));
    } else {
      AddGuesses(i);
    }
    if (item.role == Role::kWeight && item.table == nullptr && !MeaningOf(i).trainable)
      knows_trainable_ = false;
    if (item.table != nullptr && item.table->layout == KeyedTable::Layout::kDeepRec)
      has_deeprec_tables_ = true;
    if (ValidUtf8(item.key) != item.key) has_undecodable_key_ = true;
  }
  first_names_.push_back(graph_names_.size());
}

std::span<const GraphName> Side::GraphNamesOf(size_t item) const {
  return graph_names().subspan(first_names_[item], first_names_[item + 1] - first_names_[item]);
}

const NameIndex& Side::graph_name_index() const {
  return graph_name_index_.Get(0, [this] {
    std::vector<NameIndex::Entry> entries;
    entries.reserve(graph_names_.size());
    for (const GraphName& name : graph_names_) entries.push_back({name.name, entries.size()});
    return NameIndex(std::move(entries));
  });
}

TensorInfo Side::LayoutOf(size_t item) const {
  TensorInfo layout = ValuesOf(item).info();
  if (!layout.slices.empty()) return layout;
  for (const GraphName& name : GraphNamesOf(item)) {
    if (name.part) layout.slices.push_back(*name.part);
  }
  if (layout.slices.empty()) layout.slices = {WholeBox(layout.shape)};
  return layout;
}

std::span<const std::string> Side::unsaved_names() const {
  if (!knows_graph_names_) return {};
  return model().graph()->unsaved_variables;
}

void Side::AddFromGraph(size_t item, const GraphVariable& variable) {
  default_keys_.push_back(variable.name);
  for (const VariableNode& node : variable.nodes) {
    const bool is_sound = node.part && FitsIn(*node.part, (*this)[item].shape);
    graph_names_.push_back(
        {.name = node.name + ":0",
         .item = item,
         .part = is_sound ? node.part : std::nullopt,
         .is_trainable = variable.trainable.value_or((*this)[item].role == Role::kWeight),
         .is_resource = node.is_resource,
         .is_in_store = node.is_in_store});
  }
}

void Side::AddGuesses(size_t number) {
  const Item& item = (*this)[number];
  const std::string& key = default_keys_.emplace_back(is_object_based() ? item.name : item.key);
  if (item.table != nullptr) {
    for (std::string& stem : StemsOf(model().stored(), *item.table))
      graph_names_.push_back({.name = std::move(stem), .item = number});
    return;
  }
  GraphName name{.name = key + ":0",
                 .item = number,
                 .is_trainable = MeaningOf(number).trainable.value_or(item.role == Role::kWeight),
                 .is_in_store = !is_object_based() && !item.IsOptimizerCounter()};
  std::vector<Box> parts(ValuesOf(number).info().slices.begin(),
                         ValuesOf(number).info().slices.end());
  if (parts.size() < 2 || is_object_based()) {
    graph_names_.push_back(std::move(name));
    return;
  }
  std::ranges::sort(parts, [](const Box& a, const Box& b) {
    return std::ranges::lexicographical_compare(a, b, {}, &Extent::start, &Extent::start);
  });
  // A slot's mark stands after its weight's name.
  const std::string& weight = (*this)[item.weight.value_or(number)].key;
  const size_t mark = IsInScope(key, weight) ? weight.size() : key.size();
  for (size_t i = 0; i < parts.size(); ++i) {
    name.name = fmt::format("{}/part_{}{}:0", key.substr(0, mark), i, key.substr(mark));
    name.part = parts[i];
    graph_names_.push_back(name);
  }
}

bool Inputs::HasFreshValues() const {
  const auto is_target = [&](const SidePtr& source) {
    std::error_code ignored;
    return std::filesystem::equivalent(source->model().save().tables.front(),
                                       target().model().save().tables.front(), ignored);
  };
  return named_target && named_target->has_values() && std::ranges::none_of(sources, is_target);
}

}  // namespace ckptscope
