#include <algorithm>
#include <cmath>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/analysis/global_step.h"
#include "core/analysis/scan.h"
#include "core/analysis/statistics/statistics.h"
#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/filler.h"
#include "core/edit/computed/rearranged.h"
#include "core/edit/computed/repartition.h"
#include "core/edit/eviction.h"
#include "core/edit/steps/steps.h"
#include "core/model/format.h"
#include "core/tensor/region.h"
#include "core/tensor/slice_notation.h"

namespace ckptscope {
namespace {

bool IsFloat(const TensorHandle& values) {
  return KindOf(values.info().dtype) == DTypeKind::kFloat;
}

absl::StatusOr<TensorHandle> WithCellsSet(const TensorHandle& tensor, const Step& step) {
  const TensorInfo& info = tensor.info();
  if (info.dtype == DType::kString && info.shape.empty()) return Text(step.value);
  if (!IsNumeric(info.dtype))
    return absl::InvalidArgumentError("only numbers and single strings can be set");
  CKPT_ASSIGN_OR_RETURN(std::vector<std::byte> element, ParseElement(info.dtype, step.value));
  TensorHandle filled = Repeated(info, std::move(element));
  if (step.cells.empty()) return filled;
  CKPT_ASSIGN_OR_RETURN(const Selection selection, ParseSelection(step.cells, info.shape));
  if (std::ranges::none_of(info.slices, [&](const Box& slice) {
        return Intersect(slice, selection.box).has_value();
      }))
    return absl::NotFoundError(Quoted(step.cells) + " holds no stored element");
  return selection.box == WholeBox(info.shape) ? filled : Overlaid(tensor, filled, {selection.box});
}

// Returns the key if `subject` names one tensor of a larger variable: a table's column or a slot's
// partition.
std::optional<std::string> KeyOfPart(const Editor& editor, const Subject& subject) {
  const std::optional<TensorId> tensor = subject.by == Subject::By::kPattern
                                             ? std::nullopt
                                             : editor.model().stored().Find(subject.text);
  if (!tensor) return std::nullopt;
  const Variable& variable = editor.model().variable(editor.model().VariableOf(*tensor));
  return variable.tensors.size() > 1 && !variable.has_copies ? std::optional(subject.text)
                                                             : std::nullopt;
}

absl::Status SetPart(Editor& editor, const std::string& key, const Step& step) {
  const Model& model = editor.model();
  if (model.variable(model.VariableOf(model.stored().Find(key).value())).table != nullptr &&
      !key.ends_with("-values"))
    return absl::InvalidArgumentError(
        "a table shares its ids, versions and frequencies with its slots, so they cannot be set");
  CKPT_ASSIGN_OR_RETURN(editor.tensors().at(key), WithCellsSet(editor.tensors().at(key), step));
  return absl::OkStatus();
}

// Resets the slots of a reinitialised weight. The old moments no longer apply, and a moving average
// starts from the new values.
absl::Status RestartSlots(Editor& editor, VariableId weight, const TensorHandle& values) {
  for (const VariableId slot : editor.model().variable(weight).slots) {
    CKPT_ASSIGN_OR_RETURN(const TensorHandle old, NumbersOf(editor, slot));
    CKPT_RETURN_IF_ERROR(editor.Put(slot, editor.InitialValues(slot, old.info(), values)));
    editor.Note("The weights' slots are reset too. The optimizer's counters are kept.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SetValues(Editor& editor, const Step& step) {
  if (const std::optional<std::string> key = KeyOfPart(editor, step.subject))
    return SetPart(editor, *key, step);
  if (step.subject.by != Subject::By::kPattern && step.cells.empty()) {
    CKPT_ASSIGN_OR_RETURN(const bool was_plain,
                          editor.rules().SetPlainValue(editor, step.subject.text, step.value));
    if (was_plain) return absl::OkStatus();
  }
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> variables,
                        editor.SelectWithoutSlots(step.subject));
  for (const VariableId variable : variables) {
    const absl::StatusOr<TensorHandle> values = WithCellsSet(editor.ValuesOf(variable), step);
    if (!values.ok()) return WithContext(values.status(), Quoted(editor.PathOf(variable)));
    CKPT_RETURN_IF_ERROR(editor.Put(variable, *values));
    if (VersionsDependOn(editor.model(), variable)) {
      editor.Note(
          "The tables' versions are unchanged, so the rows' ages change. To shift the versions "
          "too, set the global step with the set_step action.");
    }
  }
  return absl::OkStatus();
}

absl::Status SetGlobalStep(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const bool was_plain,
                        editor.rules().SetPlainValue(editor, "global_step", step.value));
  if (was_plain) return absl::OkStatus();
  const Model& model = editor.model();
  CKPT_ASSIGN_OR_RETURN(const int64_t was, GlobalStepOf(model));
  CKPT_ASSIGN_OR_RETURN(const int64_t is, CountOf(step, 0, INT64_MAX));
  const VariableId counter = model.VariableOf(model.global_step().value());
  CKPT_ASSIGN_OR_RETURN(const TensorHandle values,
                        WithCellsSet(editor.ValuesOf(counter), {.value = step.value}));
  CKPT_RETURN_IF_ERROR(editor.Put(counter, values));
  for (const Variable& variable : model.variables()) {
    if (variable.table == nullptr) continue;
    TableTensors table = TensorsOf(editor.tensors(), model.stored(), *variable.table);
    ShiftVersions(table, is - was);
    AddTable(table, StemsOf(model.stored(), *variable.table), editor.tensors());
  }
  std::vector<VariableId> own_counters = editor.variables();
  std::erase_if(own_counters, [&](VariableId id) {
    return !model.meaning(id).is_optimizer_counter || id == counter;
  });
  if (!own_counters.empty()) {
    editor.Note(
        fmt::format("The optimizer counts its own steps in {}, which stay as they are. Resetting "
                    "the optimizer resets these counters.",
                    editor.List(own_counters)));
  }
  return absl::OkStatus();
}

absl::Status InitializeValues(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const Filler filler, ParseFiller(step.fill));
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> variables, editor.SelectWithoutSlots(step.subject));
  if (variables.size() > 1) {
    std::erase_if(variables, [&](VariableId id) {
      const Role role = editor.model().meaning(id).role;
      return role != Role::kWeight &&
             (role != Role::kMovingStatistic || filler.kind != Filler::Kind::kAuto);
    });
  }
  if (variables.empty())
    return absl::NotFoundError("there is no weight among the selected variables");
  for (const VariableId variable : variables) {
    CKPT_ASSIGN_OR_RETURN(const TensorHandle old, NumbersOf(editor, variable));
    CKPT_ASSIGN_OR_RETURN(
        const TensorHandle values,
        Filled(filler,
               {.layout = old.info(),
                .name = editor.PathOf(variable),
                .seed = step.seed,
                .has_units_first = editor.model().meaning(variable).has_units_first},
               editor.work()));
    CKPT_RETURN_IF_ERROR(editor.Put(variable, values));
    CKPT_RETURN_IF_ERROR(RestartSlots(editor, variable, values));
  }
  return absl::OkStatus();
}

absl::Status ReplaceNonFinite(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> variables, editor.Select(step.subject));
  if (double number = 0; !absl::SimpleAtod(step.value, &number) || !std::isfinite(number))
    return absl::InvalidArgumentError(Quoted(step.value) + " is not a finite number");
  std::vector<VariableId> changed;
  int64_t replaced = 0;
  for (const VariableId variable : editor.WithSlots(std::move(variables))) {
    const TensorHandle values = editor.ValuesOf(variable);
    if (!IsFloat(values)) continue;
    // Count first, so that variables without NaN or infinity are left unchanged.
    editor.work().Expect(values.info().bytes);
    CKPT_ASSIGN_OR_RETURN(const Statistics found,
                          ComputeStatistics(*values.checkpoint, values.id, editor.work()));
    if (found.non_finite() == 0) continue;
    // Slots get their initial value, since the user's value may be invalid for a sum of squares.
    const bool is_slot = editor.model().meaning(variable).role == Role::kSlot;
    CKPT_ASSIGN_OR_RETURN(
        std::vector<std::byte> element,
        ParseElement(values.info().dtype,
                     is_slot ? fmt::to_string(editor.InitialValue(variable)) : step.value));
    CKPT_RETURN_IF_ERROR(editor.Put(variable, WithoutNonFinite(values, std::move(element))));
    if (is_slot) editor.Note("In slots, NaN and infinity become the slot's initial value.");
    changed.push_back(variable);
    replaced += found.non_finite();
  }
  if (changed.empty()) return absl::NotFoundError("there is no NaN or infinity to replace");
  editor.Note(fmt::format("Replaces {} in {}.", Counted(replaced, "value"), editor.List(changed)));
  return absl::OkStatus();
}

absl::Status LoadArray(Editor& editor, const Step& step) {
  CKPT_RETURN_IF_ERROR(CheckFileCount(step, 1, "a .npy file"));
  CKPT_ASSIGN_OR_RETURN(const VariableId variable, editor.SelectOne(step.subject));
  CKPT_ASSIGN_OR_RETURN(const TensorHandle old, NumbersOf(editor, variable));
  CKPT_ASSIGN_OR_RETURN(const StoredArray array, OpenArray(step.files.front()));
  const TensorHandle values = array.is_transposed ? Transposed(array.values) : array.values;
  const TensorInfo& own = old.info();
  const TensorInfo& given = values.info();
  const bool converts = given.dtype == own.dtype || CanCast(given.dtype, own.dtype) ||
                        (IsInteger(given.dtype) && IsFloat(old));
  if (!converts || given.shape != own.shape) {
    return absl::InvalidArgumentError(fmt::format(
        "{} holds {} {}, but {} is {} {}{}", step.files.front().string(), DTypeName(given.dtype),
        FormatShape(given.shape), Quoted(editor.PathOf(variable)), DTypeName(own.dtype),
        FormatShape(own.shape), converts ? "; resize it first, or transpose the array" : ""));
  }
  if (given.dtype != own.dtype)
    editor.Note(
        fmt::format("The array's {} is cast to {}.", DTypeName(given.dtype), DTypeName(own.dtype)));
  for (const std::filesystem::path& file : step.files) editor.AddInput(file);
  const TensorHandle cast = Cast(values, own.dtype, step.files.front().native());
  // Report a value that does not fit now, instead of when saving.
  if (given.dtype != own.dtype) {
    const TensorHandle in_order = Cast(array.values, own.dtype, step.files.front().native());
    CKPT_RETURN_IF_ERROR(VerifyTensor(*in_order.checkpoint, in_order.id, {editor.work().stop}));
  }
  return editor.Put(variable, cast);
}

absl::Status CastVariables(Editor& editor, const Step& step) {
  const std::optional<DType> dtype = DTypeNamed(step.value);
  if (!dtype || KindOf(*dtype) != DTypeKind::kFloat) {
    return absl::InvalidArgumentError(
        Quoted(step.value) +
        " is not a floating-point dtype, such as float32, float16 or bfloat16");
  }
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> variables, editor.Select(step.subject));
  bool has_floats = false;
  for (const VariableId variable : editor.WithSlots(std::move(variables))) {
    const TensorHandle values = editor.ValuesOf(variable);
    has_floats = has_floats || IsFloat(values);
    if (!IsFloat(values) || values.info().dtype == *dtype ||
        !editor.rules().IsCast(editor.model().meaning(variable)))
      continue;
    CKPT_RETURN_IF_ERROR(
        editor.Put(variable, Cast(values, *dtype, editor.PathOf(variable),
                                  step.clamps ? Overflow::kClamps : Overflow::kFails)));
    editor.rules().AfterCast(editor, *dtype);
    if (editor.model().variable(variable).table == nullptr && values.info().slices.size() > 1)
      editor.rules().AfterSlicing(editor, *dtype);
  }
  return has_floats ? absl::OkStatus()
                    : absl::NotFoundError("the selection has no floating-point values");
}

}  // namespace ckptscope
