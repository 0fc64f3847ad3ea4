#include "core/output/run_state.h"

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/output/writer.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {

absl::StatusOr<StateRewrite> PlanStateRewrite(const Save& latest) {
  if (latest.state_file.empty())
    return absl::InvalidArgumentError(fmt::format("{} is a {} checkpoint, which has no state file",
                                                  latest.address.text(), latest.format->title));
  return latest.format->writer->plan_state_rewrite(latest);
}

absl::StatusOr<std::filesystem::path> WriteState(const StateRewrite& rewrite) {
  std::filesystem::path backup;
  for (int number = 1; !rewrite.old_text.empty() && (backup.empty() || Exists(backup)); ++number)
    backup = fmt::format("{}.old{}", rewrite.file.string(), number);
  const auto write = [&](OutputFiles& files) {
    if (!backup.empty()) CKPT_RETURN_IF_ERROR(files.Add(backup, rewrite.old_text));
    return files.Add(rewrite.file, rewrite.new_text);
  };
  const auto check_unchanged = [&](const Output::Paths& /*replaced*/) {
    CKPT_ASSIGN_OR_RETURN(const std::string now, ReadStateText(rewrite.file));
    if (now == rewrite.old_text && (backup.empty() || !Exists(backup))) return absl::OkStatus();
    return absl::AbortedError(rewrite.file.string() +
                              " has changed meanwhile; is the run still going?");
  };
  CKPT_RETURN_IF_ERROR(
      WriteOutput({.path = rewrite.file, .write = write, .check_destination = check_unchanged}));
  return backup;
}

absl::StatusOr<std::string> ReadStateText(const std::filesystem::path& file) {
  return Exists(file) ? ReadWholeFile(file, 16 << 20) : std::string();
}

}  // namespace ckptscope
