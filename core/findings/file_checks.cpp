#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/findings/checks.h"
#include "core/formats/state_file.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

const char* AdviceOn(Fault fault) {
  constexpr std::array kAdvice = {
      "TensorFlow refuses to restore this tensor. Copy the checkpoint again, or use another save.",
      "A restore fails on the tensors past the end. The save or a copy was interrupted: copy it "
      "again, or use an earlier save.",
      "A restore fails on the tensors in that file. Every file that starts with the prefix must be "
      "copied.",
      "The repository was cloned without its large files, so nothing can be restored from this "
      "one.",
      "TensorFlow may skip the lost tensors without a word. Copy the index again, or use another "
      "save."};
  return kAdvice.at(static_cast<size_t>(fault));
}

Finding FindingOf(const absl::Status& error, std::string subject) {
  const std::optional<Fault> fault = FaultOf(error);
  return {.kind = std::string(fault ? FaultName(*fault) : "unreadable"),
          .subject = std::move(subject),
          .message = MessageOf(error),
          .advice = fault ? AdviceOn(*fault)
                          : "A restore fails in the same way. Check the file and its permissions."};
}

// An edited checkpoint has no files of its own, so only its tensors tell what is wrong with them.
std::vector<absl::Status> ProblemsOf(const Checkpoint& checkpoint) {
  std::vector<absl::Status> problems(checkpoint.problems().begin(), checkpoint.problems().end());
  if (!problems.empty()) return problems;
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    if (!tensor.problem.ok() && std::ranges::count(problems, FaultOf(tensor.problem), FaultOf) == 0)
      problems.push_back(tensor.problem);
  }
  return problems;
}

void CheckChecksums(Inspection& inspection) {
  const Model& model = inspection.model;
  const size_t first = inspection.findings.size();
  int64_t failing = 0;
  int64_t checked = 0;
  for (size_t i = 0; i < model.stored().tensors().size(); ++i) {
    const TensorInfo& tensor = model.stored().tensors()[i];
    const absl::Status& status = inspection.options.known[i]->status();
    if (!tensor.problem.ok()) continue;  // Said once, for the file.
    checked += tensor.bytes > 0 ? 1 : 0;
    if (status.ok()) continue;
    failing += FaultOf(status) == Fault::kChecksum ? 1 : 0;
    inspection.findings.push_back(FindingOf(status, tensor.key));
    inspection.findings.back().tensor = TensorAt(i);
  }
  // Frozen and constant tensors match in any two saves. V1 has no separate index.
  if (failing < 3 || failing < checked * 3 / 4 || !model.save().IsBundle()) return;
  inspection.findings.insert(
      inspection.findings.begin() + static_cast<ptrdiff_t>(first),
      {.kind = "mismatched_files",
       .subject = model.save().prefix,
       .message = fmt::format("{} of {} fail their checksums: the index and the data probably come "
                              "from different saves",
                              FormatCount(failing), Counted(checked, "tensor")),
       .advice = "Files were renamed, or copied while a save replaced them. Fetch the index and "
                 "the data files of one save together."});
}

// Why TensorFlow would not come from the state file to a save beside it; empty if it would.
std::string FaultOfStateFile(const fs::path& file) {
  const absl::StatusOr<StateFile> state = ReadStateFile(file);
  if (!state.ok()) return MessageOf(state.status());
  const fs::path folder = file.parent_path() / ".";
  const fs::path latest = folder / state->latest_path;
  const std::string named = Quoted(state->latest_path.native());
  const std::optional<ShardName> shards = ParseShardName(latest.native());
  if (FilesWithPrefix(shards ? fs::path(shards->stem) : latest).empty())
    return fmt::format("it calls {} the latest save, but that is not there", named);
  if (!IsWithin(latest.parent_path(), folder))
    return fmt::format("it calls {} the latest save, which lies in another folder", named);
  return {};
}

void CheckStateFile(Inspection& inspection) {
  const fs::path file = inspection.model.save().prefix.parent_path() / "checkpoint";
  if (std::error_code ignored;
      !fs::is_regular_file(file, ignored) || inspection.model.save().tables.front() == file)
    return;
  if (std::string fault = FaultOfStateFile(file); !fault.empty()) {
    inspection.findings.push_back(
        {.kind = "stale_state_file",
         .severity = Severity::kWarning,
         .subject = file,
         .message = std::move(fault),
         .advice = "TensorFlow finds no save of this folder through it, so a run here would not go "
                   "on from one. \"ckpt state --write\" rewrites it."});
  }
}

void CheckCompanions(Inspection& inspection) {
  const Save& save = inspection.model.save();
  const fs::path folder = save.prefix.parent_path();
  for (const fs::path& file : FoldersOfSpilledRows(save)) {
    const std::string name = file.filename();
    inspection.findings.push_back(
        {.kind = "rows_outside_bundle",
         .severity = Severity::kWarning,
         .subject = file,
         .message =
             fmt::format("some rows of the keyed tables lie in {}, which is not read here", name),
         .advice = "Counts and searches cover only the rows within the checkpoint. Copy that "
                   "folder along with it."});
  }
  const std::vector<Save> increments = SavesIn(folder / ".incremental_checkpoint");
  const auto newest = std::ranges::max_element(increments, {}, &Save::Number);
  if (newest == increments.end() || newest->Number() <= save.Number()) return;
  inspection.findings.push_back(
      {.kind = "newer_incremental",
       .severity = Severity::kWarning,
       .subject = newest->prefix,
       .message = fmt::format("the incremental checkpoint {} is newer than this save",
                              newest->prefix.filename().string()),
       .advice =
           "DeepRec applies it on restore, so the rows that train differ from those shown here."});
}

}  // namespace

void CheckFiles(Inspection& inspection) {
  const Model& model = inspection.model;
  for (const absl::Status& problem : ProblemsOf(model.stored()))
    inspection.findings.push_back(FindingOf(problem, model.save().prefix));
  CheckChecksums(inspection);
  for (const absl::Status& problem : model.graph_problems()) {
    inspection.findings.push_back({.kind = "unreadable_graph",
                                   .severity = Severity::kWarning,
                                   .subject = model.save().prefix,
                                   .message = MessageOf(problem),
                                   .advice = "The values are not affected, but roles here are "
                                             "guessed from names. Copy the file again."});
  }
  if (model.save().is_graph_only) return;
  CheckStateFile(inspection);
  CheckCompanions(inspection);
}

}  // namespace ckptscope
