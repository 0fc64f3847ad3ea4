#include "core/model/variable_view.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "core/base/merge_runs.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

// Keras 3 calls every layer's kernel "model/kernel". If the key identifies the layer, insert the
// layer before the last component.
std::string WithLayerOfKey(std::string_view name, std::string_view key) {
  const std::string_view own = LastPart(name);
  if (name == key || !LastPart(key).ends_with(own)) return std::string(name);
  return fmt::format("{}{}{}", name.substr(0, name.size() - own.size()),
                     key.substr(0, key.size() - LastPart(key).size()), own);
}

std::vector<std::string> UniquePaths(const Model& model, std::vector<VariableId> order) {
  // Sort weights before slots, and number repeated names in the order the program created them.
  SortByMergingRuns(order, [&](VariableId a, VariableId b) {
    const bool a_is_slot = model.variable(a).slot_of.has_value();
    const bool b_is_slot = model.variable(b).slot_of.has_value();
    return a_is_slot != b_is_slot ? b_is_slot : NaturalLess(model.SubjectOf(a), model.SubjectOf(b));
  });
  std::vector<std::string> paths(order.size());
  absl::flat_hash_map<std::string_view, int> name_counts;
  name_counts.reserve(order.size());
  for (const VariableId id : order) ++name_counts[model.NameOf(id)];
  const auto name_of = [&](VariableId id) {
    const std::string_view name = model.NameOf(id);
    return name_counts[name] > 1 ? WithLayerOfKey(name, model.ShortKey(model.SubjectOf(id)))
                                 : std::string(name);
  };
  absl::flat_hash_map<std::string, int> uses;
  uses.reserve(order.size());
  for (const VariableId id : order) {
    const std::optional<VariableId> weight = model.variable(id).slot_of;
    const std::string wanted =
        weight ? paths[IndexOf(*weight)] + "/" + model.meaning(id).slot.str() : name_of(id);
    std::string path = wanted;
    while (!uses.try_emplace(path, 1).second) path = fmt::format("{} ({})", wanted, ++uses[wanted]);
    paths[IndexOf(id)] = std::move(path);
  }
  return paths;
}

}  // namespace

VariableView::VariableView(const Model& model) : tensors_(model.variables().size()) {
  for (size_t i = 0; i < tensors_.size(); ++i) variables_.push_back(static_cast<VariableId>(i));
  std::vector<std::string> paths = UniquePaths(model, variables_);
  SortByMergingRuns(variables_, [&](VariableId a, VariableId b) {
    return paths[IndexOf(a)] < paths[IndexOf(b)];
  });
  std::vector<Join> joins;
  joins.reserve(variables_.size());
  for (const VariableId id : variables_) {
    tensors_[IndexOf(id)] = TensorAt(joins.size());
    joins.push_back(model.ValuesOf(id, std::move(paths[IndexOf(id)])));
  }
  checkpoint_ = JoinTensors(model.shared_stored(), joins);
}

NameTree VariableView::MakeTree(const Model& model) const {
  std::vector<NameTree::Entry> entries;
  entries.reserve(variables_.size());
  for (const TensorInfo& tensor : checkpoint_->tensors()) {
    Totals totals = Totals::Of(tensor);
    totals.bytes = model.BytesOf(variables_[entries.size()]);
    entries.push_back({tensor.key, TensorAt(entries.size()), totals});
  }
  return NameTree(entries);
}

}  // namespace ckptscope
