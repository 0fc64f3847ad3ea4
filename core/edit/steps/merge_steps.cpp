// The steps that read other checkpoints.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/analysis/rows/row_join.h"
#include "core/base/large_arrays.h"
#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"
#include "core/edit/steps/steps.h"

namespace ckptscope {
namespace {

absl::StatusOr<Revision> OpenOther(Editor& editor, const std::filesystem::path& path) {
  CKPT_ASSIGN_OR_RETURN(auto model, Model::OpenPath(path));
  CKPT_ASSIGN_OR_RETURN(Revision other, Revision::Of(std::move(model)));
  CKPT_RETURN_IF_ERROR(other.gap);
  editor.AddInputs(other.inputs);
  if (auto note = NoteOnOutsideRows(other.model->save(), "taken")) editor.Note(*std::move(note));
  return other;
}

// Between formats, and between a name-based checkpoint and an object-based one, only a variable's
// name carries over.
absl::Status AddByName(Editor& editor, const Editor& source) {
  for (const VariableId variable : source.variables()) {
    const bool keeps_key =
        editor.model().format().path_of != nullptr && source.model().format().path_of != nullptr;
    const std::string& name =
        keeps_key ? source.model().SubjectOf(variable) : source.PathOf(variable);
    if (source.model().variable(variable).slot_of) {
      editor.Note(
          "Slots are left out, since the optimizer of this checkpoint would not find them.");
      continue;
    }
    if (source.model().variable(variable).table != nullptr)
      return absl::InvalidArgumentError(
          Quoted(name) +
          " is a keyed table, which needs a TensorFlow checkpoint with the same kind of keys");
    CKPT_ASSIGN_OR_RETURN(const std::string key, editor.rules().KeyForNew(editor, name));
    CKPT_RETURN_IF_ERROR(editor.Add(key, source.ValuesOf(variable)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> WeightsOf(const Step& step) {
  const size_t count = step.files.size() + 1;
  if (step.weights.empty()) return std::vector<double>(count, 1);
  const double sum = std::accumulate(step.weights.begin(), step.weights.end(), 0.0);
  if (step.weights.size() == count && std::ranges::min(step.weights) >= 0 && sum > 0 &&
      std::isfinite(sum))
    return step.weights;
  return absl::InvalidArgumentError(fmt::format(
      "averaging needs {} weights, one for each save, none negative and not all zero", count));
}

// Lists the saves, because a shell glob gives files in no useful order, and several files per save.
void NoteSaves(Editor& editor, std::vector<Save> saves) {
  const Save last = saves.emplace_back(editor.model().save());
  const auto name_at = [&](size_t i) { return Printable(saves[i].address.name()); };
  editor.Note(saves.size() == 1
                  ? fmt::format("Only {} is given, so it is copied; name each save.", name_at(0))
                  : fmt::format("The mean of {}. Counters come from {}.",
                                ListNames(saves.size(), name_at), name_at(saves.size() - 1)));
  for (size_t i = 0; i < saves.size(); ++i) {
    if (saves[i].series == last.series && saves[i].number > last.number)
      editor.Note("The last save that is named is not the newest.");
    if (std::ranges::count(saves, saves[i]) > 1)
      editor.Note(name_at(i) + " is named more than once, and counts each time.");
  }
}

class Averager {
 public:
  Averager(Editor& editor, const Revision& other)
      : editor_(editor), other_(other, editor.work()), path_(other.model->save().address.text()) {}

  absl::StatusOr<MeanTerm> TermFor(VariableId variable) {
    const Model& own = editor_.model();
    const std::optional<size_t> item = other_.inventory().FindKey(own.SubjectOf(variable));
    const std::string name = Quoted(editor_.PathOf(variable));
    if (!item) return absl::NotFoundError(fmt::format("{} has no {}", path_, name));
    const VariableId partner = other_.inventory()[*item].variable;
    const TensorHandle values = other_.ValuesOf(partner);
    const TensorInfo layout = editor_.ValuesOf(variable).info();
    const bool is_table = own.variable(variable).table != nullptr;
    Shape shape = values.info().shape;
    if (is_table && other_.model().variable(partner).table != nullptr) shape[0] = layout.shape[0];
    if (shape != layout.shape || KindOf(values.info().dtype) != DTypeKind::kFloat ||
        is_table != (other_.model().variable(partner).table != nullptr) ||
        (!is_table && values.info().StoredElementCount() != layout.StoredElementCount())) {
      return absl::InvalidArgumentError(
          fmt::format("{} is {} {} in {}, but {} {} in the last save", name,
                      DTypeName(values.info().dtype), FormatShape(values.info().shape), path_,
                      DTypeName(layout.dtype), FormatShape(layout.shape)));
    }
    return is_table ? ById(variable, partner, values, layout.shape) : MeanTerm{values};
  }

 private:
  absl::StatusOr<MeanTerm> ById(VariableId variable, VariableId partner, const TensorHandle& values,
                                const Shape& shape) {
    CKPT_RETURN_IF_ERROR(VerifyVariable(other_.model(), partner, editor_.work()));
    CKPT_ASSIGN_OR_RETURN(
        const RowJoin join,
        RowJoin::Of(Rows(editor_.model(), variable), Rows(other_.model(), partner),
                    RowJoin::Repeats::kLastCounts, editor_.work()));
    const auto moves = std::make_shared<Moves>();
    ReserveLarge(*moves, join.common());  // Unused pages of memory cost nothing.
    for (int64_t row = 0; row < shape[0]; ++row) {
      if (const int64_t found = join.PartnerOf(row); found != RowJoin::kNoRow)
        AddMove(*moves, {row, found, 1});
    }
    editor_.Note(
        "Keyed tables keep the ids of the last save; each row is the mean over the saves that have "
        "its id.");
    const TensorHandle zeros = Constant(LayoutOf(values.info().dtype, shape), 0);
    return MeanTerm{.values = Rearranged(zeros, values, 0, moves),
                    .presence = MovedRowsMask(zeros.info(), moves)};
  }

  Editor& editor_;
  Editor other_;
  std::string path_;
};

}  // namespace

absl::Status ImportVariables(Editor& editor, const Step& step) {
  CKPT_RETURN_IF_ERROR(CheckFileCount(step, 1, "a checkpoint to take from"));
  CKPT_ASSIGN_OR_RETURN(const Revision other, OpenOther(editor, step.files.front()));
  Editor source(other, editor.work());
  CKPT_RETURN_IF_ERROR(KeepVariables(source, step));
  CKPT_RETURN_IF_ERROR(source.Advance());
  if (!step.value.empty()) {
    CKPT_RETURN_IF_ERROR(RenameVariables(source, {.value = step.value}));
    CKPT_RETURN_IF_ERROR(source.Advance());
  }
  const Format& format = editor.model().format();
  if (source.has_positional_keys() != editor.has_positional_keys() ||
      &format != &source.model().format() || format.path_of != nullptr)
    return AddByName(editor, source);

  // Two tables with the same name would merge, even if their keys differ.
  for (const VariableId variable : source.variables()) {
    if (const std::string& name = source.model().SubjectOf(variable);
        editor.inventory().FindKey(name))
      return absl::AlreadyExistsError(
          Quoted(source.model().ShortKey(name)) +
          " exists already; use another prefix, or import fewer variables");
  }
  for (const auto& [key, tensor] : source.tensors()) {
    if (!source.model().IsBookkeeping(key)) CKPT_RETURN_IF_ERROR(editor.Add(key, tensor));
  }
  return editor.rules().AfterImport(editor, source);
}

absl::Status AverageSaves(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<double> weights, WeightsOf(step));
  std::map<VariableId, std::vector<MeanTerm>> terms;
  std::vector<VariableId> not_averaged;
  for (const VariableId variable : editor.variables()) {
    const Role role = editor.model().meaning(variable).role;
    if (KindOf(editor.ValuesOf(variable).info().dtype) != DTypeKind::kFloat ||
        role == Role::kCounter)
      continue;
    if (role == Role::kOther) {
      not_averaged.push_back(variable);
    } else {
      terms[variable];
    }
  }
  if (terms.empty()) return absl::NotFoundError("there are no floating-point arrays to average");

  // Skip saves with zero weight, since their NaNs would still reach the mean.
  std::vector<Save> saves;
  for (size_t i = 0; i < step.files.size(); ++i) {
    CKPT_ASSIGN_OR_RETURN(const Revision other, OpenOther(editor, step.files[i]));
    saves.push_back(other.model->save());
    if (weights[i] == 0) continue;
    Averager averager(editor, other);
    for (auto& [variable, own] : terms) {
      CKPT_ASSIGN_OR_RETURN(own.emplace_back(), averager.TermFor(variable));
      own.back().weight = weights[i];
    }
  }
  NoteSaves(editor, std::move(saves));
  if (!not_averaged.empty()) {
    editor.Note(fmt::format(
        "The values of {} also come from the last save, since nothing marks {} as trained.",
        editor.List(not_averaged), not_averaged.size() == 1 ? "it" : "them"));
  }
  for (auto& [variable, own] : terms) {
    const TensorHandle last = editor.ValuesOf(variable);
    if (weights.back() > 0) {
      own.push_back({last, weights.back()});
    } else if (editor.model().variable(variable).table != nullptr) {
      return absl::InvalidArgumentError(
          "keyed tables take their ids from the last save, so it needs a weight above zero");
    }
    // The mean of values from a wider dtype may overflow, and only a cast detects that.
    TensorInfo layout = last.info();
    if (std::ranges::any_of(
            own, [&](const MeanTerm& term) { return term.values.info().dtype != layout.dtype; }))
      layout.dtype = DType::kFloat64;
    CKPT_RETURN_IF_ERROR(editor.Put(
        variable, Cast(Mean(layout, std::move(own)), last.info().dtype, editor.PathOf(variable))));
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
