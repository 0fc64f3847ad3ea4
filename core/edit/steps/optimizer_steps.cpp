#include <fmt/format.h>

#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/steps/steps.h"
#include "core/model/slot_names.h"

namespace ckptscope {
namespace {

// Returns the optimizer's slots and counters. Moving averages are excluded, because they are
// weights for serving.
std::set<VariableId> OptimizerStateOf(Editor& editor) {
  std::set<VariableId> state;
  for (const Item& item : editor.inventory().items()) {
    if (item.role == Role::kSlot || (item.IsOptimizerCounter() && !item.IsGlobalStep()))
      state.insert(item.variable);
  }
  return state;
}

// A table counts as a slot only by its name, and a user may give weights such a name.
void NoteDoubtfulTables(Editor& editor, const std::set<VariableId>& state) {
  std::vector<VariableId> doubtful;
  for (const VariableId id : state) {
    const Variable& variable = editor.model().variable(id);
    if (variable.table != nullptr &&
        (!variable.slot_of || !KnownOptimizer(editor.model().meaning(id).optimizer)) &&
        !editor.has_positional_keys())
      doubtful.push_back(id);
  }
  if (!doubtful.empty())
    editor.Note(fmt::format(
        "These tables count as slots by their names alone, so check that none holds weights: {}.",
        editor.List(doubtful)));
}

// The average with TensorFlow's default name comes first.
std::vector<VariableId> AveragesOf(const Model& model, VariableId weight) {
  std::vector<VariableId> averages;
  for (const VariableId slot : model.variable(weight).slots) {
    if (model.meaning(slot).slot == kAverageSlot) averages.push_back(slot);
  }
  std::ranges::stable_partition(averages, [&](VariableId each) {
    return model.SubjectOf(each).ends_with("/ExponentialMovingAverage");
  });
  return averages;
}

absl::Status NoOptimizer() { return absl::NotFoundError("there is no optimizer state"); }

}  // namespace

absl::Status StripOptimizer(Editor& editor, const Step& /*step*/) {
  std::set<VariableId> state = OptimizerStateOf(editor);
  CKPT_RETURN_IF_ERROR(editor.rules().AddOptimizerParts(editor, state));
  if (state.empty()) return NoOptimizer();
  NoteDoubtfulTables(editor, state);
  for (const VariableId variable : state) editor.Drop(variable);
  return editor.rules().AfterStrippingOptimizer(editor);
}

absl::Status ResetOptimizer(Editor& editor, const Step& /*step*/) {
  const std::set<VariableId> state = OptimizerStateOf(editor);
  if (state.empty()) return NoOptimizer();
  for (const VariableId variable : state) {
    CKPT_ASSIGN_OR_RETURN(const TensorHandle values, NumbersOf(editor, variable));
    // A table's slot may hold its rows in another order.
    const std::optional<VariableId> weight = editor.model().variable(variable).slot_of;
    const bool has_dense_weight = weight && editor.model().variable(*weight).table == nullptr;
    CKPT_RETURN_IF_ERROR(editor.Put(
        variable,
        editor.InitialValues(variable, values.info(),
                             has_dense_weight ? editor.ValuesOf(*weight) : TensorHandle())));
  }
  return absl::OkStatus();
}

absl::Status UseAverages(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> weights,
                        editor.SelectWithoutSlots(step.subject));
  std::vector<VariableId> without;
  std::vector<VariableId> chosen;
  bool has_any = false;
  for (const VariableId weight : weights) {
    const std::vector<VariableId> averages = AveragesOf(editor.model(), weight);
    if (averages.empty()) {
      if (editor.model().meaning(weight).role == Role::kWeight) without.push_back(weight);
      continue;
    }
    CKPT_ASSIGN_OR_RETURN(const TensorHandle own, NumbersOf(editor, weight));
    CKPT_ASSIGN_OR_RETURN(const TensorHandle averaged, NumbersOf(editor, averages.front()));
    if (averages.size() > 1) chosen.push_back(averages.front());
    if (editor.model().variable(weight).table != nullptr ||
        averaged.info().shape != own.info().shape ||
        !CanCast(averaged.info().dtype, own.info().dtype) ||
        averaged.info().StoredElementCount() < own.info().StoredElementCount()) {
      return absl::InvalidArgumentError(
          fmt::format("the moving average of {} does not match it element by element",
                      Quoted(editor.PathOf(weight))));
    }
    CKPT_RETURN_IF_ERROR(editor.Put(weight, Cast(averaged, own.info().dtype)));
    has_any = true;
  }
  if (!has_any) return absl::NotFoundError("there are no moving averages of these weights");
  if (!chosen.empty())
    editor.Note(fmt::format("Some weights have several averages. These were used: {}.",
                            editor.List(chosen)));
  if (!without.empty())
    editor.Note(fmt::format("These weights have no moving average and are unchanged: {}.",
                            editor.List(without)));
  return absl::OkStatus();
}

}  // namespace ckptscope
