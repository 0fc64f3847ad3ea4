#include "core/model/model.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <variant>

#include "core/base/numbers.h"
#include "core/formats/locate.h"
#include "core/formats/wire_shapes.h"
#include "core/model/slot_names.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

constexpr VariableId kNone{UINT32_MAX};

// A Keras 3 export stores each weight a second time under this.
bool IsSessionCopy(const TensorInfo& tensor) { return tensor.key.starts_with("_all_variables/"); }

// Tells values apart: by their checksum, or else by what computes them.
using Content = std::variant<uint32_t, std::vector<Origin>>;

Content ContentOf(const Checkpoint& checkpoint, TensorId tensor) {
  const std::optional<uint32_t> crc = checkpoint.StoredCrc({tensor, 0});
  return crc ? Content(*crc) : Content(checkpoint.OriginsOf(tensor));
}

bool HasGaps(const TensorInfo& tensor) {
  return !tensor.slices.empty() && tensor.StoredElementCount() < ElementCount(tensor.shape);
}

bool CanOverlay(const Checkpoint& checkpoint, std::span<const TensorId> pieces) {
  const TensorInfo& first = checkpoint.tensor(pieces.front());
  std::vector<Box> slices;
  for (const TensorId id : pieces) {
    const TensorInfo& piece = checkpoint.tensor(id);
    if (piece.dtype != first.dtype || piece.shape != first.shape) return false;
    slices.insert(slices.end(), piece.slices.begin(), piece.slices.end());
  }
  return !AnyOverlap(slices);
}

// A variable scope gives each partition of a slot a key of its own. Returns the first piece of the
// slot for each later one.
std::map<TensorId, TensorId> FindSlotPieces(const Checkpoint& checkpoint,
                                            std::span<const Meaning> meanings) {
  std::map<std::pair<TensorId, std::string_view>, std::vector<TensorId>> slots;
  for (size_t i = 0; i < meanings.size(); ++i) {
    if (meanings[i].slot_of && HasGaps(checkpoint.tensors()[i]))
      slots[{*meanings[i].slot_of, meanings[i].slot}].push_back(TensorAt(i));
  }
  std::map<TensorId, TensorId> firsts;
  for (auto& [slot, pieces] : slots) {
    if (!CanOverlay(checkpoint, pieces)) {
      // A second optimizer has a slot of the same name.
      std::vector<TensorId> fitting;
      for (const TensorId piece : pieces) {
        fitting.push_back(piece);
        if (!CanOverlay(checkpoint, fitting)) fitting.pop_back();
      }
      pieces = std::move(fitting);
    }
    for (size_t i = 1; i < pieces.size(); ++i) firsts.emplace(pieces[i], pieces.front());
  }
  return firsts;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> Model::Open(const Save& save) {
  CKPT_ASSIGN_OR_RETURN(auto checkpoint, OpenSave(save));
  return std::make_shared<const Model>(save, std::move(checkpoint));
}

absl::StatusOr<std::shared_ptr<const Model>> Model::OpenPath(const std::filesystem::path& path) {
  CKPT_ASSIGN_OR_RETURN(const Location location, Locate(path));
  if (!location.chosen || location.is_ambiguous)
    return absl::InvalidArgumentError(path.string() +
                                      " holds several checkpoints; choose a file of one");
  return Open(location.saves[*location.chosen]);
}

Model::Model(Save save, std::shared_ptr<const Checkpoint> checkpoint)
    : save_(std::move(save)), stored_(std::move(checkpoint)) {
  for (const std::filesystem::path& file : GraphFilesOf(save_)) {
    absl::StatusOr<Graph> graph = ReadGraph(file);
    if (graph.ok()) {
      graph_ = *std::move(graph);
      break;
    }
    graph_problems_.push_back(graph.status());
  }
  Interpret();
}

Model::Model(Save save, std::shared_ptr<const Checkpoint> checkpoint, std::optional<Graph> graph)
    : save_(std::move(save)), stored_(std::move(checkpoint)), graph_(std::move(graph)) {
  Interpret();
}

void Model::Interpret() {
  meanings_ = InferMeanings(*stored_, graph_ ? &*graph_ : nullptr, graph_problems_);
  tables_ = FindKeyedTables(*stored_);
  variable_of_.assign(meanings_.size(), kNone);
  variables_.reserve(meanings_.size());
  AddTables();
  AddPlainVariables();
  LinkSlots();
  global_step_ = FindGlobalStep();
}

std::string_view Model::NameOf(VariableId id) const {
  const std::string& own = meaning(id).name;
  const bool says_nothing = own.empty() || WithoutNumber(own).stem == "Variable";
  return says_nothing ? ShortKey(SubjectOf(id)) : own;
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
  const std::vector<VariableId>& slots = variable(weight).slots;
  const auto found =
      std::ranges::find_if(slots, [&](VariableId id) { return meaning(id).slot == slot; });
  return found != slots.end() ? std::optional(*found) : std::nullopt;
}

absl::StatusOr<bool> Model::Matches(TensorId tensor, const Pattern& pattern) const {
  CKPT_ASSIGN_OR_RETURN(const bool in_key, pattern.Search(stored_->tensor(tensor).key));
  const std::string& name = meaning(tensor).name;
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

// One in a scope may belong to a model that was brought in, so the outermost counts.
std::optional<TensorId> Model::FindGlobalStep() const {
  std::optional<TensorId> found;
  ptrdiff_t least_depth = PTRDIFF_MAX;
  for (size_t i = 0; i < meanings_.size(); ++i) {
    if (meanings_[i].role != Role::kCounter) continue;
    const std::string_view key = ShortKey(stored_->tensors()[i].key);
    const ptrdiff_t depth = std::ranges::count(key, '/');
    const bool is_named =
        LastPart(key) == "global_step" || LastPart(meanings_[i].name) == "global_step";
    if (!is_named || depth >= least_depth) continue;
    found = TensorAt(i);
    least_depth = depth;
  }
  return found;
}

// They come first, so a table's place in the list is its variable's too.
void Model::AddTables() {
  // A slot table's name may not give its optimizer, but the dense slots beside it do.
  std::set<std::pair<std::string, bool>> optimizers;
  for (size_t i = 0; i < meanings_.size() && !tables_.empty(); ++i) {
    if (meanings_[i].role == Role::kSlot)
      optimizers.emplace(meanings_[i].optimizer, meanings_[i].is_optimizer_guessed);
  }
  for (const KeyedTable& table : tables_) {
    Meaning shared{.name = table.name};
    SlotKind kind{table.optimizer, table.slot, table.optimizer.empty()};
    if (kind.is_guessed && optimizers.size() == 1)
      kind = {optimizers.begin()->first, table.slot, optimizers.begin()->second};
    if (!table.slot.empty()) {
      shared.DecideSlot(std::nullopt, kind,
                        table.slot_of ? "it is a table named after another"
                                      : "it is named as a slot, but its table is not known");
    }
    const bool is_embedding = KindOf(stored_->tensor(table.values[0]).dtype) == DTypeKind::kFloat;
    shared.Decide(is_embedding ? Role::kWeight : Role::kOther,
                  "its tensors are named as those of a keyed table");
    for (const TensorId member : table.members) {
      meanings_[IndexOf(member)] = shared;
      variable_of_[IndexOf(member)] = static_cast<VariableId>(variables_.size());
    }
    Variable& added = variables_.emplace_back(
        Variable{.tensors = {table.members.begin(), table.members.end()}, .table = &table});
    if (table.slot_of) added.slot_of = static_cast<VariableId>(*table.slot_of);
  }
}

void Model::AddPlainVariables() {
  const bool has_copies = std::ranges::any_of(stored_->tensors(), IsSessionCopy);
  std::multimap<std::tuple<std::string_view, Shape, Content>, VariableId> originals;
  const std::map<TensorId, TensorId> first_pieces = FindSlotPieces(*stored_, meanings_);

  const auto find_home = [&](TensorId id, VariableId next) {
    const TensorInfo& tensor = stored_->tensor(id);
    const Meaning& what = meaning(id);
    if (const auto first = first_pieces.find(id);
        first != first_pieces.end() && VariableOf(first->second) != kNone)
      return VariableOf(first->second);
    if (has_copies && tensor.slices.size() == 1) {
      const std::tuple identity(std::string_view(what.name), tensor.shape, ContentOf(*stored_, id));
      if (!IsSessionCopy(tensor)) {
        originals.emplace(identity, next);
      } else if (auto original = originals.extract(identity)) {
        variables_[IndexOf(original.mapped())].has_copies = true;
        return original.mapped();
      }
    }
    return next;
  };
  for (const bool copies : {false, true}) {
    for (size_t i = 0; i < meanings_.size(); ++i) {
      if (variable_of_[i] != kNone || IsSessionCopy(stored_->tensors()[i]) != copies) continue;
      variable_of_[i] = find_home(TensorAt(i), static_cast<VariableId>(variables_.size()));
      if (IndexOf(variable_of_[i]) == variables_.size()) variables_.emplace_back();
      variables_[IndexOf(variable_of_[i])].tensors.push_back(TensorAt(i));
    }
  }
}

void Model::LinkSlots() {
  for (Variable& slot : variables_) {
    if (const auto weight = meaning(slot.tensors.front()).slot_of)
      slot.slot_of = VariableOf(*weight);
  }
  // A slot of a slot, or of itself, stands alone: links are one step deep.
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
