#include "core/edit/run_state.h"

#include <algorithm>
#include <ctime>

#include <fmt/format.h>

#include "core/edit/saved_model_folder.h"
#include "core/formats/state_file.h"
#include "core/storage/file.h"
#include "core/storage/folder_changes.h"
#include "core/storage/folder_lock.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

// TensorFlow opens the shards of a V1 checkpoint by a pattern.
std::string NameInState(const Save& save) {
  const std::string name = save.prefix.filename();
  const auto shard = ParseShardName(save.tables.front().native());
  return shard ? fmt::format("{}-{}-of-{:05}", name, std::string(5, '?'), shard->count) : name;
}

absl::StatusOr<std::string> TextOf(const fs::path& file) {
  return Exists(file) ? ReadWholeFile(file, 16 << 20) : std::string();
}

}  // namespace

absl::StatusOr<StateRewrite> PlanStateRewrite(const Save& latest) {
  if (latest.is_graph_only || SavedModelFolderOf(latest))
    return absl::InvalidArgumentError(latest.Path().string() +
                                      " is no save of a run, and has no state file");
  const fs::path folder = latest.prefix.parent_path();
  StateRewrite rewrite{.file = folder / "checkpoint"};
  const std::vector<Save> saves = SavesIn(folder);
  if (std::ranges::count(saves, "checkpoint", NameInState) > 0)
    return absl::InvalidArgumentError(rewrite.file.string() + " is the name of a checkpoint");
  CKPT_ASSIGN_OR_RETURN(rewrite.old_text, TextOf(rewrite.file));

  const StateFile old = ReadStateFile(rewrite.file).value_or(StateFile());
  StateFile state{.last_preserved_time = old.last_preserved_time};
  const std::string chosen = NameInState(latest);
  auto time_of_chosen = static_cast<double>(std::time(nullptr));
  for (size_t i = 0; i < old.listed_names.size(); ++i) {
    const std::string& name = old.listed_names[i];
    if (name == chosen && i + 1 == old.times.size()) time_of_chosen = old.times[i];
    if (name == chosen || std::ranges::count(saves, name, NameInState) == 0) continue;
    state.listed_names.push_back(name);
    if (!old.times.empty()) state.times.push_back(old.times[i]);
  }
  state.listed_names.push_back(chosen);
  if (!old.times.empty()) state.times.push_back(time_of_chosen);
  rewrite.new_text = StateText(state);
  return rewrite;
}

absl::StatusOr<fs::path> WriteState(const StateRewrite& rewrite) {
  FolderLock lock;
  CKPT_RETURN_IF_ERROR(lock.Take(rewrite.file.parent_path()));
  CKPT_ASSIGN_OR_RETURN(const std::string now, TextOf(rewrite.file));
  if (now != rewrite.old_text)
    return absl::AbortedError(rewrite.file.string() +
                              " has changed meanwhile; is the run still going?");
  fs::path backup;
  for (int number = 1; !now.empty() && (backup.empty() || Exists(backup)); ++number)
    backup = fmt::format("{}.old{}", rewrite.file.string(), number);
  if (!backup.empty()) CKPT_RETURN_IF_ERROR(WriteWholeFile(backup, now));
  CKPT_RETURN_IF_ERROR(WriteWholeFile(rewrite.file, rewrite.new_text));
  return backup;
}

}  // namespace ckptscope
