// Steps for one array that a program keeps as several variables: weights_0, weights_1 and so on.

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/edit/computed/rearranged.h"
#include "core/edit/steps/steps.h"
#include "core/model/slot_names.h"

namespace ckptscope {
namespace {

constexpr int64_t kMostPieces = 10'000;

absl::StatusOr<TensorHandle> RowsOfPlain(const Editor& editor, VariableId variable) {
  CKPT_ASSIGN_OR_RETURN(TensorHandle values, NumbersOf(editor, variable));
  const TensorInfo& info = values.info();
  if (editor.model().variable(variable).tensors.size() == 1 && !info.shape.empty() &&
      info.StoredElementCount() == ElementCount(info.shape))
    return values;
  return absl::InvalidArgumentError(Quoted(editor.PathOf(variable)) + " is not one whole array");
}

absl::StatusOr<std::vector<VariableId>> FindPieces(Editor& editor, const Subject& subject) {
  std::map<int, VariableId> numbered;
  for (const VariableId variable : editor.variables()) {
    const std::string_view name = subject.by == Subject::By::kKey
                                      ? editor.model().ShortKey(editor.model().SubjectOf(variable))
                                      : editor.PathOf(variable);
    const NumberedName parts = WithoutNumber(name);
    if (parts.stem == subject.text && parts.stem != name) numbered.emplace(parts.number, variable);
  }
  if (numbered.size() < 2) {
    return absl::NotFoundError(fmt::format("there are no pieces {}, {} and so on",
                                           Quoted(subject.text + "_0"),
                                           Quoted(subject.text + "_1")));
  }
  if (numbered.begin()->first == 1)
    editor.Note(fmt::format("There is no {}_0, so the first row is that of {}_1.",
                            Printable(subject.text), Printable(subject.text)));
  std::vector<VariableId> pieces;
  for (int expected = std::min(numbered.begin()->first, 1);
       const auto& [number, variable] : numbered) {
    if (number != expected)
      return absl::NotFoundError(fmt::format("the piece {} is missing",
                                             Quoted(fmt::format("{}_{}", subject.text, expected))));
    pieces.push_back(variable);
    ++expected;
  }
  return pieces;
}

// The result replaces the first piece.
absl::Status JoinIntoFirst(Editor& editor, const std::vector<VariableId>& pieces,
                           bool is_interleaved) {
  std::vector<TensorHandle> parts;
  Shape joined;
  for (const VariableId piece : pieces) {
    CKPT_ASSIGN_OR_RETURN(parts.emplace_back(), RowsOfPlain(editor, piece));
    const TensorInfo& first = parts.front().info();
    const TensorInfo& next = parts.back().info();
    const int64_t rows = next.shape[0] + (joined.empty() ? 0 : joined[0]);
    (joined = next.shape)[0] = rows;
    if (next.dtype != first.dtype || !IsValidShape(joined) ||
        !std::ranges::equal(std::span(next.shape).subspan(1), std::span(first.shape).subspan(1))) {
      return absl::InvalidArgumentError(
          fmt::format("{} is {} {}, which cannot be stacked with {} {}",
                      Quoted(editor.PathOf(piece)), DTypeName(next.dtype), FormatShape(next.shape),
                      DTypeName(first.dtype), FormatShape(first.shape)));
    }
  }
  const std::vector<Box> even = EvenSlices(joined, 0, std::ssize(parts));
  for (size_t i = 0; is_interleaved && i < parts.size(); ++i) {
    if (parts[i].info().shape[0] == even[i][0].length) continue;
    return absl::InvalidArgumentError(fmt::format("to be interleaved, {} must have {}",
                                                  Quoted(editor.PathOf(pieces[i])),
                                                  Counted(even[i][0].length, "row")));
  }
  for (const VariableId piece : pieces) editor.Drop(piece);
  return editor.Add(editor.model().SubjectOf(pieces.front()),
                    is_interleaved ? Interleaved(parts) : Stacked(parts));
}

absl::StatusOr<std::string> KeyOfPiece(Editor& editor, VariableId weight, VariableId member,
                                       int64_t number) {
  CKPT_ASSIGN_OR_RETURN(std::optional<std::string> key,
                        editor.rules().KeyOfPiece(editor, weight, member, number));
  if (key) return *std::move(key);
  return absl::InvalidArgumentError(
      fmt::format("there is no place for the pieces of {}; strip the optimizer first",
                  Quoted(editor.PathOf(member))));
}

}  // namespace

absl::Status JoinPieces(Editor& editor, const Step& step) {
  const Model& model = editor.model();
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> pieces, FindPieces(editor, step.subject));
  const auto& first_slots = model.variable(pieces.front()).slots;
  const auto slot_name = [&](VariableId slot) { return model.meaning(slot).slot.str(); };
  std::vector<std::vector<VariableId>> groups(1 + first_slots.size());
  for (const VariableId piece : pieces) {
    const auto& slots = model.variable(piece).slots;
    std::vector<VariableId> members = editor.WithSlots({piece});
    // Keras numbers its slots, so their keys may sort in any order.
    std::ranges::stable_sort(members.begin() + 1, members.end(), {}, slot_name);
    if (!std::ranges::is_permutation(slots, first_slots, {}, slot_name, slot_name)) {
      return absl::InvalidArgumentError(
          fmt::format("{} does not have the same slots as {}; strip the optimizer first",
                      Quoted(editor.PathOf(piece)), Quoted(editor.PathOf(pieces.front()))));
    }
    for (size_t i = 0; i < members.size(); ++i) groups[i].push_back(members[i]);
  }
  for (const std::vector<VariableId>& group : groups)
    CKPT_RETURN_IF_ERROR(JoinIntoFirst(editor, group, step.interleaved));

  Step rename{.subject = step.subject, .value = step.subject.text};
  rename.subject.text = step.subject.by == Subject::By::kKey
                            ? model.ShortKey(model.SubjectOf(pieces.front()))
                            : editor.PathOf(pieces.front());
  CKPT_RETURN_IF_ERROR(editor.Advance());
  return RenameVariables(editor, rename);
}

absl::Status SplitIntoPieces(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const VariableId weight, editor.SelectOne(step.subject));
  CKPT_ASSIGN_OR_RETURN(const int64_t count, CountOf(step, 2, kMostPieces));
  CKPT_ASSIGN_OR_RETURN(const TensorHandle whole, RowsOfPlain(editor, weight));
  const int64_t rows = whole.info().shape[0];
  if (rows < count)
    return absl::InvalidArgumentError(
        fmt::format("{} has only {}", Quoted(editor.PathOf(weight)), Counted(rows, "row")));
  const std::vector<Box> slices = EvenSlices(whole.info().shape, 0, count);
  for (const VariableId member : editor.WithSlots({weight})) {
    CKPT_ASSIGN_OR_RETURN(const TensorHandle values, RowsOfPlain(editor, member));
    if (values.info().shape != whole.info().shape) {
      return absl::InvalidArgumentError(
          Quoted(editor.PathOf(member)) +
          " differs in shape from its weight; strip the optimizer first");
    }
    editor.Drop(member);
    for (int64_t i = 0; i < count; ++i) {
      CKPT_ASSIGN_OR_RETURN(const std::string key, KeyOfPiece(editor, weight, member, i));
      const Extent own = slices[i][0];
      CKPT_RETURN_IF_ERROR(editor.Add(
          key, step.interleaved ? RowsOf(values, {i, own.length}, count) : RowsOf(values, own)));
    }
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
