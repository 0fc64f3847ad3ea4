#include "core/edit/save_revision.h"

#include <algorithm>
#include <ranges>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/analysis/statistics/difference.h"
#include "core/base/text.h"
#include "core/edit/saved_model_folder.h"
#include "core/edit/saving.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

// A graph's Saver asks for every key that it saved, in the dtype and shape that it had.
std::string FirstMisfit(const Revision& revision) {
  const Model& original = *revision.original;
  for (size_t i = 0; i < original.stored().tensors().size(); ++i) {
    const TensorInfo& was = original.stored().tensors()[i];
    const auto found = revision.tensors.find(was.key);

    const auto name = [&] { return Quoted(original.NameOf(original.VariableOf(TensorAt(i)))); };
    if (found == revision.tensors.end()) return name() + " is gone or renamed";
    const TensorInfo& is = found->second.info();
    if (is.dtype != was.dtype) return fmt::format("{} is now {}", name(), DTypeName(is.dtype));
    // A keyed table takes any number of rows.
    const size_t free_axes =
        original.variable(original.VariableOf(TensorAt(i))).table != nullptr ? 1 : 0;
    if (!std::ranges::equal(is.shape | std::views::drop(free_axes),
                            was.shape | std::views::drop(free_axes)))
      return fmt::format("{} is now {}", name(), FormatShape(is.shape));
    if (is.slices.size() != was.slices.size() && !CanReassemble(is.dtype))
      return name() + " is in other slices";
  }
  return {};
}

// The two copies of a weight in a Keras 3 export are paired by their name and values. Where two
// weights agree in both, nothing says which copy is whose, so they must go on agreeing.
absl::StatusOr<std::string> FindDivergedCopies(const Revision& revision, const Work& work) {
  const Model& original = *revision.original;
  std::map<std::tuple<std::string, Shape, std::optional<uint32_t>>, std::string> firsts;
  for (const Variable& variable : original.variables()) {
    if (!variable.has_copies) continue;
    const TensorId tensor = variable.tensors.front();
    const TensorInfo& info = original.stored().tensor(tensor);
    const std::string& name = original.meaning(tensor).name;
    const std::string& twin =
        firsts.try_emplace({name, info.shape, original.stored().StoredCrc({tensor, 0})}, info.key)
            .first->second;
    if (twin == info.key || (revision.IsUntouched(twin) && revision.IsUntouched(info.key)))
      continue;
    CKPT_ASSIGN_OR_RETURN(
        const Difference difference,
        CompareTensors(revision.tensors.at(twin), revision.tensors.at(info.key), {work.stop}));
    if (!difference.is_identical) {
      return fmt::format(
          "two weights called {} had the same values, so it is not known which of the copies for "
          "Sessions is whose",
          Quoted(name));
    }
  }
  return std::string();
}

absl::StatusOr<std::string> ObstacleToSavedModel(const Revision& revision, const Work& work) {
  if (std::string misfit = FirstMisfit(revision); !misfit.empty()) return misfit;
  for (const auto& [key, tensor] : revision.tensors) {
    if (!revision.original->stored().Find(key)) return Quoted(ShortKey(key)) + " is new";
    if (key == kObjectGraphKey && !revision.IsUntouched(key)) return "its objects have changed";
  }
  return FindDivergedCopies(revision, work);
}

// Such as "model-20.json" or "model-20_assets", but not "model-200.json" or another save's files.
std::vector<fs::path> ExtraFilesOf(const Save& save) {
  const std::string start = save.prefix.filename();
  std::vector<fs::path> files = ListFolder(save.prefix.parent_path());
  std::erase_if(files, [&](const fs::path& file) {
    const fs::path suffix = file.extension();
    const std::string name = file.filename();
    const bool is_named_after_it = name.starts_with(start) && name.size() > start.size() + 1 &&
                                   absl::ascii_ispunct(name[start.size()]) &&
                                   !absl::ascii_isdigit(name[start.size() + 1]);
    return !is_named_after_it || ParseShardName(file.native()) || suffix == kIndexSuffix ||
           suffix == ".meta" || suffix == ".partial";
  });
  return files;
}

void NoteFilesLeftOut(const Save& save, std::vector<std::string>& notes) {
  if (auto note = NoteOnSpilledRows(save, "edited or copied")) notes.push_back(*std::move(note));
  if (const std::vector<fs::path> extras = ExtraFilesOf(save); !extras.empty()) {
    notes.push_back(fmt::format("The edit leaves out {}, beside the original.",
                                ListNames(extras.size(), [&](size_t i) {
                                  return Printable(extras[i].filename().native());
                                })));
  }
}

void NoteKeysBeyondGraph(const Revision& revision, std::vector<std::string>& notes) {
  std::vector<std::string_view> added;
  for (const auto& [key, tensor] : revision.tensors) {
    if (!revision.original->stored().Find(key)) added.push_back(key);
  }
  if (added.empty()) return;
  notes.push_back(
      fmt::format("The .meta graph is copied, but it lacks {}. Only a model that your code builds "
                  "restores what is new.",
                  ListNames(added.size(), [&](size_t i) { return Printable(added[i]); })));
}

absl::StatusOr<Saved> SaveAsCheckpoint(const Revision& revision, SaveRequest request,
                                       const Work& work) {
  Saved saved;
  const Save& source = revision.original->save();
  if (const fs::path meta = source.prefix.native() + ".meta"; Exists(meta)) {
    if (const std::string misfit = FirstMisfit(revision); misfit.empty()) {
      request.meta = meta;
      NoteKeysBeyondGraph(revision, saved.notes);
    } else {
      saved.notes.push_back(
          fmt::format("The .meta graph is left out, since it no longer fits: {}. Restore the "
                      "checkpoint into a model that your code builds.",
                      misfit));
    }
  }
  CKPT_ASSIGN_OR_RETURN(const SaveReport report,
                        SaveCheckpoint(revision.model->stored(), request, work));
  saved.path = report.prefix;
  saved.is_beside_other_state = !report.wrote_state_file;
  if (!report.wrote_state_file) saved.notes.emplace_back(kStateFileUnchanged);
  if (!source.IsBundle()) saved.notes.emplace_back("The V1 checkpoint is saved as V2.");
  NoteFilesLeftOut(source, saved.notes);
  if (auto note = NoteOnPatternInPath(saved.path)) saved.notes.push_back(*std::move(note));
  if (Exists(saved.path.parent_path() / ".incremental_checkpoint"))
    saved.notes.emplace_back(
        "DeepRec applies a newer save in .incremental_checkpoint on top of this one, which may "
        "undo the edit.");
  return saved;
}

}  // namespace

bool IsSavedModel(const Save& save) { return SavedModelFolderOf(save).has_value(); }

absl::Status CheckFitsSavedModel(const Revision& revision, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const std::string obstacle, ObstacleToSavedModel(revision, work));
  if (obstacle.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("the SavedModel's graph would no longer fit, since " +
                                       obstacle);
}

absl::StatusOr<Saved> SaveRevision(const Revision& revision, const Destination& to,
                                   const Work& work) {
  SaveRequest request{.prefix = to.path, .inputs = revision.inputs, .may_replace = to.may_replace};
  request.inputs.insert(request.inputs.end(), to.other_inputs.begin(), to.other_inputs.end());
  const std::optional<fs::path> folder = SavedModelFolderOf(revision.original->save());
  if (folder && to.is_plain && IsWithin(to.path.parent_path() / ".", *folder))
    return absl::InvalidArgumentError(to.path.string() +
                                      " lies in one of the inputs, which are never written");
  if (!folder || to.is_plain) return SaveAsCheckpoint(revision, std::move(request), work);

  CKPT_RETURN_IF_ERROR(CheckFitsSavedModel(revision, work));
  Saved saved{.path = to.path};
  CKPT_ASSIGN_OR_RETURN(saved.notes,
                        WriteSavedModel(*folder, revision.model->stored(), request, work));
  if (auto note = NoteOnPatternInPath(saved.path)) saved.notes.push_back(*std::move(note));
  return saved;
}

}  // namespace ckptscope
