#include "core/model/model.h"

#include <algorithm>
#include <map>

#include "core/base/large_arrays.h"
#include "core/base/numbers.h"
#include "core/model/locate.h"
#include "core/model/optimizers/tie_corrections.h"
#include "core/model/slot_names.h"
#include "core/storage/storage.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

constexpr VariableId kNone{UINT32_MAX};

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> Model::Open(const Save& save, const Work& work) {
  const JobScope job(work.stop);
  WillStat(save.files);
  CKPT_ASSIGN_OR_RETURN(auto checkpoint, job.Checked(save.format->open(save, work)));
  return job.Checked(absl::StatusOr<std::shared_ptr<const Model>>(
      std::make_shared<const Model>(save, std::move(checkpoint))));
}

absl::StatusOr<std::shared_ptr<const Model>> Model::OpenPath(const Address& address,
                                                             const Work& work) {
  const JobScope job(work.stop);
  CKPT_ASSIGN_OR_RETURN(const Location location, Locate(address, work));
  if (!location.chosen || location.is_ambiguous)
    return absl::InvalidArgumentError(address.text() +
                                      " holds several checkpoints; choose a file from one of them");
  return Open(location.saves[*location.chosen], work);
}

Model::Model(Save save, std::shared_ptr<const Checkpoint> checkpoint,
             const std::shared_ptr<const FormatData>& edited)
    : save_(std::move(save)),
      is_edited_(edited != nullptr),
      stored_(std::move(checkpoint)),
      description_(format().describe(save_, *stored_, edited)),
      variable_of_(stored_->tensors().size(), kNone) {
  if (!is_edited_) ApplyTieCorrections(save_, *stored_, description_.meanings);
  AddVariables();
}

Model::Model(Save save, Description description, std::shared_ptr<const Checkpoint> checkpoint)
    : save_(std::move(save)),
      is_edited_(true),
      stored_(std::move(checkpoint)),
      description_(std::move(description)),
      variable_of_(stored_->tensors().size(), kNone) {
  AddVariables();
}

Model::Model(const Model& model, std::shared_ptr<const Checkpoint> values)
    : save_(model.save_),
      is_edited_(model.is_edited_),
      stored_(std::move(values)),
      description_(model.description_),
      variable_of_(stored_->tensors().size(), kNone) {
  for (size_t i = 0; i < variable_of_.size(); ++i) description_.meanings[i].interleaved_rows = 0;
  AddVariables();
}

void Model::AddVariables() {
  ReserveLarge(variables_, variable_of_.size());
  AddTables();
  AddPlainVariables();
  LinkSlots();
}

std::optional<TensorId> Model::TiedTo(TensorId tensor) const {
  const std::vector<ObjectFacts>& objects = stored_->listing().objects;
  return objects.empty() ? std::nullopt : objects[IndexOf(tensor)].tied_to;
}

std::string_view Model::ShortKey(std::string_view key) const {
  const std::string_view suffix = format().key_suffix;
  return key.ends_with(suffix) ? key.substr(0, key.size() - suffix.size()) : key;
}

std::string_view Model::PathOfKey(TensorId tensor) const {
  const RareText& path = meaning(tensor).path;
  return path.empty() ? ShortKey(stored_->tensor(tensor).key) : path.str();
}

bool Model::IsBookkeeping(std::string_view key) const {
  const std::optional<TensorId> tensor = stored_->Find(key);
  return tensor && meaning(*tensor).is_bookkeeping;
}

std::vector<std::vector<std::string>> Model::OtherPaths() const {
  return format().other_paths != nullptr
             ? format().other_paths(*stored_)
             : std::vector<std::vector<std::string>>(stored_->tensors().size());
}

std::string Model::FetchCodeOf(VariableId id) const {
  return format().fetch_code != nullptr ? format().fetch_code(*this, id) : "";
}

std::string_view Model::NameOf(VariableId id) const {
  const std::string& own = meaning(id).name;
  // A dotted name has its path beside it.
  if (format().path_of != nullptr && !own.empty()) return meaning(id).path_in_model.str();
  const bool is_generic = own.empty() || WithoutNumber(own).stem == "Variable";
  return is_generic && variable(id).table == nullptr ? PathOfKey(variable(id).tensors.front())
                                                     : own;
}

const std::string& Model::SubjectOf(VariableId id) const {
  const Variable& found = variable(id);
  return found.table != nullptr ? found.table->name : stored_->tensor(found.tensors.front()).key;
}

int64_t Model::BytesOf(VariableId id) const {
  int64_t bytes = 0;
  for (const TensorId tensor : variable(id).tensors)
    bytes = SaturatingAdd(bytes, stored_->tensor(tensor).bytes);
  return bytes;
}

std::string Model::FetchOf(VariableId id) const {
  const Variable& found = variable(id);
  return found.has_copies || found.tensors.size() == 1 ? meaning(found.tensors.back()).fetch.str()
                                                       : "";
}

Join Model::ValuesOf(VariableId id, std::string key) const {
  const Variable& found = variable(id);
  if (found.table != nullptr) return {std::move(key), found.table->values, /*is_stacked=*/true};
  return {
      std::move(key),
      {found.tensors.begin(), found.has_copies ? found.tensors.begin() + 1 : found.tensors.end()}};
}

std::optional<VariableId> Model::FindSlot(VariableId weight, std::string_view slot) const {
  const auto& slots = variable(weight).slots;
  const VariableId* found =
      std::ranges::find_if(slots, [&](VariableId id) { return meaning(id).slot == slot; });
  return found != slots.end() ? std::optional(*found) : std::nullopt;
}

absl::StatusOr<bool> Model::Matches(TensorId tensor, const Pattern& pattern) const {
  CKPT_ASSIGN_OR_RETURN(const bool in_key, pattern.Search(stored_->tensor(tensor).key));
  const std::string& name =
      meaning(tensor).name.empty() ? meaning(tensor).path.str() : meaning(tensor).name;
  return in_key || name.empty() ? in_key : pattern.Search(name);
}

std::optional<double> Model::ReadScalar(TensorId tensor) const {
  const TensorInfo& info = stored_->tensor(tensor);
  if (!IsNumeric(info.dtype) || ElementCount(info.shape) != 1) return std::nullopt;
  const auto region = ReadRegion(*stored_, tensor, WholeBox(info.shape));
  return region.ok() && region->IsStored(0)
             ? std::optional(ToDouble(info.dtype, region->NumberAt(0)))
             : std::nullopt;
}

// Tables come first, so a table's index in the list is also its VariableId.
void Model::AddTables() {
  for (const KeyedTable& table : description_.tables) {
    for (const TensorId member : table.members)
      variable_of_[IndexOf(member)] = static_cast<VariableId>(variables_.size());
    Variable& added = variables_.emplace_back(
        Variable{.tensors = {table.members.begin(), table.members.end()}, .table = &table});
    if (table.slot_of) added.slot_of = static_cast<VariableId>(*table.slot_of);
  }
}

void Model::AddPlainVariables() {
  std::map<TensorId, const TensorGroup*> group_by_first;
  std::vector<bool> is_grouped(variable_of_.size());
  for (const TensorGroup& group : description_.groups) {
    if (std::ranges::any_of(group.tensors, [&](TensorId id) {
          return VariableOf(id) != kNone || is_grouped[IndexOf(id)];
        }))
      continue;
    group_by_first.emplace(group.tensors.front(), &group);
    for (const TensorId id : group.tensors) is_grouped[IndexOf(id)] = true;
  }
  for (size_t i = 0; i < variable_of_.size(); ++i) {
    const auto group = is_grouped[i] ? group_by_first.find(TensorAt(i)) : group_by_first.end();
    if (variable_of_[i] != kNone || (is_grouped[i] && group == group_by_first.end())) continue;
    Variable variable{.tensors = {TensorAt(i)}};
    if (is_grouped[i])
      variable = {{group->second->tensors.begin(), group->second->tensors.end()},
                  group->second->are_copies};
    for (const TensorId id : variable.tensors)
      variable_of_[IndexOf(id)] = static_cast<VariableId>(variables_.size());
    variables_.push_back(std::move(variable));
  }
}

void Model::LinkSlots() {
  for (Variable& slot : variables_) {
    if (const auto weight = meaning(slot.tensors.front()).slot_of)
      slot.slot_of = VariableOf(*weight);
  }
  // Unlink a slot of a slot, or of itself, so that links are only one level deep.
  std::vector<bool> is_slot;
  is_slot.reserve(variables_.size());
  for (const Variable& each : variables_) is_slot.push_back(each.slot_of.has_value());
  for (size_t i = 0; i < variables_.size(); ++i) {
    std::optional<VariableId>& weight = variables_[i].slot_of;
    if (weight && is_slot[IndexOf(*weight)]) weight.reset();
    if (weight) variables_[IndexOf(*weight)].slots.push_back(static_cast<VariableId>(i));
  }
}

}  // namespace ckptscope
