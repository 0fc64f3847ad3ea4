#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/filler.h"
#include "core/edit/steps/steps.h"
#include "core/labels/vocabulary.h"

namespace ckptscope {
namespace {

constexpr int64_t kMostSlices = 10'000;

absl::StatusOr<size_t> AxisOf(const Editor& editor, VariableId variable, int axis) {
  const Shape shape = editor.ValuesOf(variable).info().shape;
  const int64_t rank = std::ssize(shape);
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  return absl::InvalidArgumentError(fmt::format(
      "{} is {}, which has no axis {}", Quoted(editor.PathOf(variable)), FormatShape(shape), axis));
}

bool IsRowFactor(std::string_view slot) {
  return IsAnyOf(slot, {"vr", "row_var", "exp_avg_sq_row"});
}

bool IsFactor(std::string_view slot) {
  return IsRowFactor(slot) || IsAnyOf(slot, {"vc", "col_var", "exp_avg_sq_col"});
}

// Returns the slot's axis that corresponds to `axis` of its weight. Adafactor's factored slots each
// lack one of the last two axes.
std::optional<size_t> AxisInSlot(const Shape& weight, const Shape& slot, std::string_view name,
                                 size_t axis) {
  if (slot == weight) return axis;
  if (weight.size() < 2 || !IsFactor(name)) return std::nullopt;
  const size_t lacking = weight.size() - (IsRowFactor(name) ? 1 : 2);
  Shape factored = weight;
  factored[lacking] = 1;
  if (slot.size() < weight.size()) factored.erase(factored.begin() + lacking);
  if (factored != slot || axis == lacking) return std::nullopt;
  return axis < lacking || slot.size() == weight.size() ? axis : axis - 1;
}

struct NewAxis {
  size_t axis;
  int64_t size;
  std::shared_ptr<const Moves> moves;
};

absl::StatusOr<TensorInfo> LayoutWith(const TensorInfo& was, size_t axis, int64_t size) {
  Shape shape = was.shape;
  shape[axis] = size;
  if (!IsValidShape(shape)) return absl::OutOfRangeError(FormatShape(shape) + " is too large");
  return LayoutOf(was.dtype, shape);
}

// New items of a slot get the slot's initial value, which for some slots is the weight's value.
absl::Status Rebuild(Editor& editor, VariableId weight, const NewAxis& to, const Step& step) {
  weight = editor.WithTwins(weight).front();
  CKPT_ASSIGN_OR_RETURN(const Filler filler, ParseFiller(step.fill));
  CKPT_ASSIGN_OR_RETURN(const TensorHandle old, NumbersOf(editor, weight));
  CKPT_ASSIGN_OR_RETURN(const TensorInfo layout, LayoutWith(old.info(), to.axis, to.size));
  CKPT_ASSIGN_OR_RETURN(const TensorHandle rest,
                        Filled(filler,
                               {layout, editor.PathOf(weight), step.seed, old, to.axis,
                                editor.model().meaning(weight).has_units_first},
                               editor.work()));
  CKPT_RETURN_IF_ERROR(editor.Put(weight, Rearranged(rest, old, to.axis, to.moves)));

  const bool is_table = editor.model().variable(weight).table != nullptr;
  for (const VariableId slot : editor.model().variable(weight).slots) {
    CKPT_ASSIGN_OR_RETURN(const TensorHandle values, NumbersOf(editor, slot));
    const Meaning& meaning = editor.model().meaning(slot);
    Shape shape = values.info().shape;
    // A table's slot may have a different number of rows.
    if (is_table && !shape.empty()) shape[0] = old.info().shape[0];
    const std::optional<size_t> axis = AxisInSlot(old.info().shape, shape, meaning.slot, to.axis);
    if (!axis || meaning.role == Role::kCounter) continue;
    CKPT_ASSIGN_OR_RETURN(const TensorInfo own, LayoutWith(values.info(), *axis, to.size));
    CKPT_RETURN_IF_ERROR(editor.Put(
        slot, Rearranged(editor.InitialValues(slot, own, rest), values, *axis, to.moves)));
  }
  return absl::OkStatus();
}

absl::Status Partition(Editor& editor, VariableId variable, size_t axis, int64_t count) {
  CKPT_ASSIGN_OR_RETURN(const TensorHandle values, NumbersOf(editor, variable));
  const TensorInfo& info = values.info();
  const Variable& stored = editor.model().variable(variable);
  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(Quoted(editor.PathOf(variable)) + " " + why);
  };
  if (stored.table != nullptr) return refuse("is a keyed table; repartition it instead");
  if (editor.model().ValuesOf(variable, {}).parts.size() > 1 ||
      info.StoredElementCount() < ElementCount(info.shape))
    return refuse(
        "has a key for each partition, which a program would not find again; strip the optimizer "
        "first");
  if (count > std::max<int64_t>(info.shape[axis], 1))
    return refuse(
        fmt::format("has only {} along axis {}", Counted(info.shape[axis], "item"), axis));
  editor.rules().AfterSlicing(editor, info.dtype);
  const std::vector<Box> slices = EvenSlices(info.shape, axis, count);
  const TensorHandle sliced = Resliced(values, {.slices = {slices.begin(), slices.end()}});
  for (const TensorId copy : stored.tensors) editor.tensors()[editor.KeyOf(copy)] = sliced;
  return absl::OkStatus();
}

absl::Status Transpose(Editor& editor, VariableId weight) {
  CKPT_ASSIGN_OR_RETURN(const TensorHandle old, NumbersOf(editor, weight));
  const Shape& shape = old.info().shape;
  if (shape.size() != 2 || editor.model().variable(weight).table != nullptr)
    return absl::InvalidArgumentError(
        fmt::format("{} is {}, and only a dense matrix can be transposed",
                    Quoted(editor.PathOf(weight)), FormatShape(shape)));
  std::vector<VariableId> factors;
  for (const VariableId variable : editor.WithSlots({weight})) {
    if (editor.ValuesOf(variable).info().shape == shape) {
      CKPT_RETURN_IF_ERROR(editor.Put(variable, Transposed(editor.ValuesOf(variable))));
    } else if (IsFactor(editor.model().meaning(variable).slot)) {
      factors.push_back(variable);
    }
  }
  // Adafactor's factors for the rows and for the columns change places.
  for (size_t i = 0; factors.size() == 2 && i < 2; ++i)
    CKPT_RETURN_IF_ERROR(editor.Put(factors[i], Transposed(editor.ValuesOf(factors[1 - i]))));
  return absl::OkStatus();
}

}  // namespace

absl::Status TransposeMatrices(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> weights, editor.SelectWithoutSlots(step.subject));
  if (weights.size() > 1)
    std::erase_if(weights,
                  [&](VariableId id) { return editor.ValuesOf(id).info().shape.size() != 2; });
  if (weights.empty())
    return absl::NotFoundError("there is no matrix among the selected variables");
  for (const VariableId weight : weights)
    CKPT_RETURN_IF_ERROR(Transpose(editor, editor.WithTwins(weight).front()));
  return absl::OkStatus();
}

absl::Status ResizeAxis(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> variables,
                        editor.SelectWithoutSlots(step.subject));
  CKPT_ASSIGN_OR_RETURN(const int64_t size, CountOf(step, 1, INT64_MAX));
  for (const VariableId variable : variables) {
    CKPT_ASSIGN_OR_RETURN(const size_t axis, AxisOf(editor, variable, step.axis));
    const int64_t had = editor.ValuesOf(variable).info().shape[axis];
    const int64_t kept = std::min(size, had);
    if (kept < had)
      editor.Note(fmt::format("{} loses the last {} of its {} along axis {}.",
                              Printable(editor.PathOf(variable)), had - kept, Counted(had, "item"),
                              axis));
    CKPT_RETURN_IF_ERROR(Rebuild(
        editor, variable,
        {axis, size, std::make_shared<const Moves>(kept > 0 ? 1 : 0, Move{0, 0, kept})}, step));
  }
  return absl::OkStatus();
}

absl::Status RemapAxis(Editor& editor, const Step& step) {
  CKPT_RETURN_IF_ERROR(CheckFileCount(step, 2, "the old and the new vocabulary file"));
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> variables,
                        editor.SelectWithoutSlots(step.subject));
  CKPT_ASSIGN_OR_RETURN(const VocabularyPtr map,
                        VocabularyCache().Map(step.files[0], step.files[1]));
  const int64_t old_size = std::ssize(map->old_tokens);
  const int64_t new_size = std::ssize(map->new_tokens);
  for (const VariableId variable : variables) {
    if (editor.model().variable(variable).table != nullptr)
      return absl::InvalidArgumentError(Quoted(editor.PathOf(variable)) +
                                        " is a keyed table, whose rows are identified by id");
    CKPT_ASSIGN_OR_RETURN(const size_t axis, AxisOf(editor, variable, step.axis));
    const int64_t size = editor.ValuesOf(variable).info().shape[axis];
    if (size < old_size) {
      return absl::InvalidArgumentError(
          fmt::format("{} has {}, but axis {} of {} has only {}", step.files[0].string(),
                      Counted(old_size, "token"), axis, Quoted(editor.PathOf(variable)), size));
    }
    const int64_t beyond = size - old_size;
    std::shared_ptr<const Moves> moves = map->moves;
    if (beyond > 0) {
      Moves longer;
      longer.reserve(moves->size() + 1);
      longer.assign(moves->begin(), moves->end());
      AddMove(longer, {new_size, old_size, beyond});
      moves = std::make_shared<const Moves>(std::move(longer));
      editor.Note(fmt::format(
          "The {} beyond the old vocabulary, such as out-of-vocabulary buckets, stay at the end.",
          Counted(beyond, "item")));
    }
    CKPT_RETURN_IF_ERROR(Rebuild(editor, variable, {axis, new_size + beyond, moves}, step));
  }
  editor.Note(fmt::format("{} kept, {} new and {} dropped.", Counted(map->kept, "token"),
                          new_size - map->kept, map->dropped.size()));
  for (const std::filesystem::path& file : step.files) editor.AddInput(file);
  return absl::OkStatus();
}

absl::Status PartitionVariables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> weights,
                        editor.SelectWithoutSlots(step.subject));
  CKPT_ASSIGN_OR_RETURN(const int64_t count, CountOf(step, 1, kMostSlices));
  bool has_any = false;
  for (const VariableId weight : weights) {
    const Shape shape = editor.ValuesOf(weight).info().shape;
    if (shape.empty() && weights.size() > 1) continue;
    CKPT_ASSIGN_OR_RETURN(const size_t axis, AxisOf(editor, weight, step.axis));
    for (const VariableId variable : editor.WithSlots({weight})) {
      if (editor.ValuesOf(variable).info().shape == shape)
        CKPT_RETURN_IF_ERROR(Partition(editor, variable, axis, count));
    }
    has_any = true;
  }
  return has_any ? absl::OkStatus() : absl::NotFoundError("the selected variables are all scalars");
}

}  // namespace ckptscope
