#include "core/warmstart/plan/side.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/warmstart/plan/rules.h"

namespace ckptscope {

namespace {

// A program that is not TensorFlow's knows each variable by one name.
ProgramNames PlainNames(const Inventory& side) {
  ProgramNames program;
  for (size_t i = 0; i < side.size(); ++i) {
    program.first_names.push_back(i);
    program.default_keys.push_back(side[i].key);
    program.names.push_back({.name = side[i].path, .item = i});
  }
  program.first_names.push_back(side.size());
  return program;
}

}  // namespace

const WarmStartRules& Side::rules() const {
  static constexpr WarmStartRules kPlainRules;
  return model().format().warm_start != nullptr ? *model().format().warm_start : kPlainRules;
}

bool Side::is_of_tensorflow() const { return rules().predict != nullptr; }

const Layouts& Side::layouts() const {
  return layouts_.Get(0, [this] { return Layouts(*this); });
}

Side::Side(std::shared_ptr<const Model> opened)
    : Inventory(std::move(opened)),
      program_(is_of_tensorflow() ? rules().name_variables(*this) : PlainNames(*this)) {
  for (size_t i = 0; i < size(); ++i) {
    const Item& item = (*this)[i];
    if (item.role == Role::kWeight && item.table == nullptr && !MeaningOf(i).trainable)
      knows_trainable_ = false;
    if (item.table != nullptr && item.table->layout == KeyedTable::Layout::kDeepRec)
      has_deeprec_tables_ = true;
    if (ValidUtf8(item.key) != item.key) has_undecodable_key_ = true;
  }
}

std::span<const GraphName> Side::GraphNamesOf(size_t item) const {
  return graph_names().subspan(program_.first_names[item],
                               program_.first_names[item + 1] - program_.first_names[item]);
}

const NameIndex& Side::graph_name_index() const {
  return graph_name_index_.Get(0, [this] {
    std::vector<NameIndex::Entry> entries;
    entries.reserve(program_.names.size());
    for (const GraphName& name : program_.names) entries.push_back({name.name, entries.size()});
    return NameIndex(std::move(entries));
  });
}

TensorInfo Side::LayoutOf(size_t item) const {
  TensorInfo layout = ValuesOf(item).info();
  layout.encoding = {};
  if (!layout.slices.empty()) return layout;
  for (const GraphName& name : GraphNamesOf(item)) {
    if (name.part) layout.slices.push_back(*name.part);
  }
  if (layout.slices.empty()) layout.slices = {WholeBox(layout.shape)};
  return layout;
}

bool Inputs::HasFreshValues() const {
  const auto is_target = [&](const SidePtr& source) {
    return IsSameFile(source->model().save().indexes.front(),
                      target().model().save().indexes.front());
  };
  return named_target && named_target->has_values() && std::ranges::none_of(sources, is_target);
}

}  // namespace ckptscope
