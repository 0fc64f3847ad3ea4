#include "core/formats/tensorflow/checks.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/files/state_file.h"
#include "core/model/locate.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {
namespace {

void CheckIndexMatchesData(Inspection& inspection) {
  const Model& model = inspection.model;
  std::vector<Finding>& findings = inspection.findings;
  const int64_t checked = std::ranges::count_if(
      model.stored().tensors(),
      [](const TensorInfo& tensor) { return tensor.problem.ok() && tensor.bytes > 0; });
  const int64_t failing = std::ranges::count_if(findings, [](const Finding& finding) {
    return finding.tensor && finding.kind == FaultName(Fault::kChecksum);
  });
  // Frozen and constant tensors match in any two saves. V1 has no separate index.
  if (failing < 3 || failing < checked * 3 / 4 || !IsBundle(model.save())) return;
  findings.insert(std::ranges::find_if(
                      findings, [](const Finding& finding) { return finding.tensor.has_value(); }),
                  {.kind = "mismatched_files",
                   .subject = model.save().address.text(),
                   .message = fmt::format("{} of {} fail their checksums: the index and the data "
                                          "probably come from different saves",
                                          FormatCount(failing), Counted(checked, "tensor")),
                   .advice = "Files were renamed, or copied while a save replaced them. Fetch the "
                             "index and the data files of one save together."});
}

// Returns why the state file would not lead TensorFlow to a save in the same folder, or "" if it
// would.
std::string FaultOfStateFile(const Address& file) {
  const absl::StatusOr<StateFile> state = ReadStateFile(file);
  if (!state.ok()) return MessageOf(state.status());
  const Address folder = file.parent() / ".";
  Address latest = folder / state->latest_path.native();
  if (file.is_remote() && state->latest_path.is_absolute())
    latest = std::string(file.root()) + state->latest_path.native();
  // Another server is never asked because a file names it.
  if (const Address url = state->latest_path; url.is_remote()) {
    if (url.root() != file.root())
      return fmt::format(
          "the state file names {} as the latest save, but that save is on another server",
          Quoted(url.text()));
    latest = url;
  }
  const std::string named = Quoted(state->latest_path.native());
  const std::optional<ShardName> shards = ParseShardName(latest.name());
  const auto files = FilesWithPrefix(shards ? latest.parent() / shards->stem : latest);
  if (!files.ok() && IsFolder(latest.parent())) return MessageOf(files.status());
  if (!files.ok() || files->empty())
    return fmt::format("the state file names {} as the latest save, but that save does not exist",
                       named);
  if (!IsWithin(latest.parent().path(), folder.path()))
    return fmt::format(
        "the state file names {} as the latest save, but that save is in another folder", named);
  return {};
}

void CheckStateFile(Inspection& inspection) {
  const Save& save = inspection.model.save();
  if (Stat(save.state_file).value_or(Entry()).kind != Entry::Kind::kFile ||
      save.indexes.front() == save.state_file)
    return;
  if (std::string fault = FaultOfStateFile(save.state_file); !fault.empty()) {
    inspection.findings.push_back(
        {.kind = "stale_state_file",
         .severity = Severity::kWarning,
         .subject = save.state_file.text(),
         .message = std::move(fault),
         .advice = "TensorFlow cannot find this folder's saves through the state file, so a run "
                   "here would not resume from them. \"ckpt state --write\" rewrites the file."});
  }
}

void CheckRowsElsewhere(Inspection& inspection) {
  const Save& save = inspection.model.save();
  for (const Address& folder : save.outside_rows) {
    inspection.findings.push_back(
        {.kind = "rows_outside_bundle",
         .severity = Severity::kWarning,
         .subject = folder.text(),
         .message =
             fmt::format("some rows of the keyed tables are in {}, which ckptscope does not read",
                         folder.name()),
         .advice = "Counts and searches cover only the rows within the checkpoint. Copy that "
                   "folder along with the checkpoint."});
  }
  const Address folder = save.address.parent() / ".incremental_checkpoint";
  if (!IsFolder(folder)) return;
  Finding finding{.kind = "newer_incremental",
                  .severity = Severity::kWarning,
                  .subject = folder.text(),
                  .advice =
                      "DeepRec applies the incremental checkpoint on restore, so the restored rows "
                      "differ from those shown here."};
  if (const auto increments = SavesIn(*save.format, folder, inspection.work); !increments.ok()) {
    finding.message =
        "there may be a newer incremental checkpoint: " + MessageOf(increments.status());
  } else {
    const auto newest = std::ranges::max_element(*increments, {}, &Save::number);
    if (newest == increments->end() || newest->number <= save.number) return;
    finding.subject = newest->address.text();
    finding.message = fmt::format("the incremental checkpoint {} is newer than this save",
                                  newest->address.name());
  }
  inspection.findings.push_back(std::move(finding));
}

}  // namespace

void CheckTensorFlowFiles(Inspection& inspection) {
  const Model& model = inspection.model;
  CheckIndexMatchesData(inspection);
  ReportUnreadableGraphs(inspection);
  if (!model.save().has_values) return;
  CheckStateFile(inspection);
  CheckRowsElsewhere(inspection);
}

}  // namespace ckptscope
