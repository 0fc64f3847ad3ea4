

#include "core/warmstart/checkpoint_form.h"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/filler.h"
#include "core/edit/computed/rearranged.h"
#include "core/edit/computed/repartition.h"
#include "core/edit/steps/edit_rules.h"
#include "core/model/initial_values.h"
#include "core/warmstart/loaded_values.h"
#include "core/warmstart/notices/notice_parts.h"

namespace ckptscope {
namespace {

bool NeedsFreshValues(const Mapping& mapping, size_t item) {
  const Load& load = mapping.loads[item];
  return mapping.target()[item].role != Role::kSlot &&
         (!load.parts.empty() ||
          ((load.vocabulary || load.overlaps) && load.fill.kind == Fill::Kind::kInitializer));
}

// None if the sizes differ on several axes.
std::optional<size_t> AxisThatChanges(const Mapping& mapping, size_t item) {
  const Load& load = mapping.loads[item];
  Shape shape = mapping.ConvertedOriginOf(item).shape;
  const Shape& wanted = mapping.target()[item].shape;
  const size_t axis =
      load.vocabulary ? load.axis : std::ranges::mismatch(shape, wanted).in1 - shape.begin();
  if (axis < shape.size()) shape[axis] = wanted[axis];
  return axis < shape.size() && shape == wanted ? std::optional(axis) : std::nullopt;
}

class Merger {
 public:
  Merger(const Mapping& mapping, const Work& work)
      : mapping_(mapping),
        target_(mapping.target()),
        work_(work),
        has_values_(mapping.inputs.HasFreshValues()),
        new_step_(mapping.NewStep()),
        target_step_(mapping.StepOfTarget()) {}

  absl::StatusOr<Draft> Merge() && {
    // A weight's path sorts before those of its slots.
    for (size_t i = 0; i < target_.size(); ++i) {
      CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
      if (target_[i].table != nullptr) {
        CKPT_RETURN_IF_ERROR(AddKeyed(i));
      } else {
        CKPT_RETURN_IF_ERROR(AddDense(i));
      }
    }
    const Model& model = target_.model();
    CKPT_RETURN_IF_ERROR(EditRulesOf(model)->AddBookkeeping(model, tensors_));
    return Draft{.checkpoint = Assemble(tensors_), .notes = Notes()};
  }

 private:
  absl::Status AddDense(size_t item) {
    CKPT_ASSIGN_OR_RETURN(const TensorHandle values,
                          mapping_.loads[item].IsLoaded() ? LoadedOnce(item) : Fresh(item));
    if (!values) {
      left_out_.push_back(item);
      return absl::OkStatus();
    }
    tensors_[target_[item].key] = values;
    const Variable& variable = target_.model().variable(target_[item].variable);
    if (!variable.has_copies) return absl::OkStatus();
    for (const TensorId copy : variable.tensors) tensors_[target_.Stored(copy).info().key] = values;
    return absl::OkStatus();
  }

  // Keys that are tied on both sides get the same tensor, so that they stay tied.
  absl::StatusOr<TensorHandle> LoadedOnce(size_t item) {
    const auto first_of_tie = [](const Side& side, size_t i) {
      return side.model().TiedTo(side[i].tensor).value_or(side[i].tensor);
    };
    const Load& load = mapping_.loads[item];
    TensorHandle& values = loaded_[{first_of_tie(target_, item), load.source,
                                    first_of_tie(mapping_.SourceOf(item), load.origin.value())}];
    if (!values) {
      CKPT_ASSIGN_OR_RETURN(values, Loaded(item));
    }
    return values;
  }

  absl::StatusOr<TensorHandle> Loaded(size_t item) {
    const Load& load = mapping_.loads[item];
    const TensorInfo layout = target_.LayoutOf(item);
    if (!IsNumeric(layout.dtype)) return mapping_.SourceOf(item).ValuesOf(load.origin.value());
    if (!load.vocabulary && !load.overlaps && load.parts.empty())
      return LoadedValues(mapping_, item, Constant(layout, 0), {});
    const bool is_slot = target_[item].role == Role::kSlot;
    TensorHandle rest = is_slot ? CopyOfWeight(item) : TensorHandle();
    if (!rest) rest = Constant(layout, is_slot ? Initial(item) : 0);
    if (load.fill.kind == Fill::Kind::kInitializer) rest = target_.ValuesOf(item);
    if (load.fill.kind == Fill::Kind::kRandom)
      rest = RandomNormal(layout, load.fill.deviation,
                          SeedOf(target_[target_[item].weight.value_or(item)].path));
    if (load.FillsWithMean()) {
      CKPT_ASSIGN_OR_RETURN(rest, Filled({Filler::Kind::kMean},
                                         {.layout = layout,
                                          .name = target_[item].path,
                                          .existing = SourceValues(mapping_, item),
                                          .axis = AxisThatChanges(mapping_, item).value()},
                                         work_));
    }
    return LoadedValues(mapping_, item, rest, has_values_ ? target_.ValuesOf(item) : rest);
  }

  // Returns null unless the item starts as a copy of its weight, and that weight has values.
  TensorHandle CopyOfWeight(size_t number) const {
    const Item& item = target_[number];
    const auto weight = item.weight ? tensors_.find(target_[*item.weight].key) : tensors_.end();
    if (weight == tensors_.end() || !StartsAsItsWeight(target_.MeaningOf(number)) ||
        weight->second.info().shape != item.shape ||
        !CanCast(weight->second.info().dtype, item.dtype))
      return {};
    return Resliced(Cast(weight->second, item.dtype), target_.LayoutOf(number));
  }

  // Returns null if no fresh values are available for the item.
  TensorHandle Fresh(size_t number) {
    const Item& item = target_[number];
    const bool follows_loaded =
        item.role == Role::kSlot && item.weight && mapping_.loads[*item.weight].IsLoaded();
    if (TensorHandle copy = CopyOfWeight(number); copy && (follows_loaded || !has_values_))
      return copy;
    if (has_values_) return target_.ValuesOf(number);
    const TensorInfo layout = target_.LayoutOf(number);
    const bool has_lost_weight = item.weight && !tensors_.contains(target_[*item.weight].key);
    if (!IsNumeric(item.dtype) || !layout.problem.ok()) return {};
    // In an object graph, a slot cannot be stored without its weight.
    if ((item.role != Role::kSlot && item.role != Role::kCounter) ||
        (has_lost_weight && target_.has_positional_keys()))
      return {};
    return Constant(layout, Initial(number));
  }

  absl::Status AddKeyed(size_t number) {
    const Item& item = target_[number];
    const std::vector<std::string> stems = StemsOf(target_.model().stored(), *item.table);
    TableTensors table;
    if (mapping_.loads[number].IsLoaded()) {
      const Side& source = mapping_.SourceOf(number);
      table = TensorsOf(source.model().shared_stored(), *mapping_.OriginOf(number).table);
    } else if (item.weight && loaded_tables_.contains(*item.weight)) {
      table = FreshSlotOf(loaded_tables_.at(*item.weight), item.dtype, item.shape, Initial(number));
    } else if (has_values_) {
      table = TensorsOf(target_.model().shared_stored(), *item.table);
      ShiftVersions(table, new_step_ - target_step_);
    } else {
      left_out_.push_back(number);
      return absl::OkStatus();
    }
    if (table.size() != stems.size()) {
      CKPT_ASSIGN_OR_RETURN(const auto repartitioned,
                            RepartitionRows(table, item.table->layout, {stems.size()}, work_));
      table = repartitioned.front();
    }
    if (mapping_.loads[number].IsLoaded()) {
      const int64_t shift =
          new_step_ - mapping_.StepOfSource(mapping_.loads[number].source).value_or(new_step_);
      ShiftVersions(table, shift);
      if (shift != 0 && !mapping_.OriginOf(number).table->versions.empty()) has_shifted_ = true;
      loaded_tables_[number] = table;
    }
    AddTable(table, stems, tensors_);
    return absl::OkStatus();
  }

  double Initial(size_t item) { return unsure_.Take(target_, item); }

  std::vector<std::string> Notes() const {
    std::vector<std::string> notes;
    if (!left_out_.empty()) {
      notes.push_back(fmt::format(
          "These variables have no fresh values and are left out: {}. A restore must not ask for "
          "them. To get a complete checkpoint, use a freshly initialised checkpoint as the target.",
          ListItems(target_, left_out_)));
    }
    std::ranges::move(unsure_.Notes(), std::back_inserter(notes));
    if (has_shifted_)
      notes.push_back(
          fmt::format("The tables' versions are shifted to match the new step, {}, so that rows "
                      "keep their age.",
                      FormatCount(new_step_)));
    return notes;
  }

  const Mapping& mapping_;
  const Side& target_;
  const Work& work_;
  bool has_values_;
  int64_t new_step_;
  int64_t target_step_;
  TensorsByKey tensors_;
  std::map<std::tuple<TensorId, size_t, TensorId>, TensorHandle> loaded_;
  std::map<size_t, TableTensors> loaded_tables_;
  std::vector<size_t> left_out_;
  UnsureInitialValues unsure_;
  bool has_shifted_ = false;
};

std::string ObstacleForCheckpoint(const Mapping& mapping) {
  const bool has_values = mapping.inputs.HasFreshValues();
  for (const size_t item : mapping.LoadedItems()) {
    const Item& variable = mapping.target()[item];
    if (variable.table != nullptr && variable.weight && !mapping.loads[*variable.weight].IsLoaded())
      return fmt::format("cannot load {} without its table, whose ids would differ",
                         Quoted(variable.path));
    if (mapping.loads[item].FillsWithMean() && !AxisThatChanges(mapping, item))
      return fmt::format("cannot fill {} with a mean, since several of its axes change",
                         Quoted(variable.path));
    if (!has_values && NeedsFreshValues(mapping, item))
      return fmt::format("needs a target with initial values to fill the rest of {}",
                         Quoted(mapping.target()[item].path));
  }
  return {};
}

absl::StatusOr<Draft> DraftCheckpoint(const Mapping& mapping, const std::string& /*stem*/,
                                      const Work& work) {
  CKPT_ASSIGN_OR_RETURN(Draft draft, Merger(mapping, work).Merge());
  if (const Format& format = mapping.target().model().format(); format.writer == nullptr)
    draft.notes.push_back(fmt::format(
        "ckptscope cannot write {}, so the result is saved in another format.", format.title));
  return draft;
}

}  // namespace

std::string ObstacleForValuesFile(const Mapping& mapping) {
  for (const size_t number : mapping.LoadedItems()) {
    const Item& item = mapping.target()[number];
    if (item.table != nullptr || IsOptimizerOrStep(item) || !IsNumeric(item.dtype))
      return "loads only a model's own weights, so it cannot load " + Quoted(item.path);
  }
  return ObstacleForCheckpoint(mapping);
}

absl::StatusOr<Draft> DraftValuesFile(const Mapping& mapping, std::string file_name,
                                      absl::FunctionRef<std::string(size_t)> name_of,
                                      const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const Draft whole, Merger(mapping, work).Merge());
  TensorsByKey values;
  for (const size_t item : mapping.LoadedItems())
    values[name_of(item)] = {whole.checkpoint,
                             whole.checkpoint->Find(mapping.target()[item].key).value()};
  std::string note = fmt::format(
      "The code reads the values from {} in its own folder; saving the code writes that file too.",
      Printable(file_name));
  return Draft{.checkpoint = Assemble(values),
               .values_name = std::move(file_name),
               .notes = {std::move(note)}};
}

const WarmStartForm kReadyCheckpoint{.name = kCheckpointForm,
                                     .summary = "the target, ready to restore",
                                     .file_title = "Checkpoint",
                                     .obstacle = ObstacleForCheckpoint,
                                     .draft = DraftCheckpoint};

}  // namespace ckptscope
