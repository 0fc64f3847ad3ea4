#include "core/warmstart/plan/side.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/warmstart/plan/rules.h"

namespace ckptscope {

absl::StatusOr<SidePtr> Side::Of(std::shared_ptr<const Model> model) {
  if (model->format().warm_start == nullptr)
    return NotOffered(model->save(), "warm start from or into");
  return std::make_shared<const Side>(std::move(model));
}

Side::Side(std::shared_ptr<const Model> opened)
    : Inventory(std::move(opened)), program_(rules().name_variables(*this)) {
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
