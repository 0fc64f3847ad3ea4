#include "core/formats/tensorflow/saving/run_state.h"

#include <algorithm>
#include <ctime>

#include "core/base/status.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/formats/tensorflow/files/state_file.h"
#include "core/formats/tensorflow/graph/graph.h"
#include "core/model/locate.h"

namespace ckptscope {
namespace {

std::string NameInState(const Save& save) { return WithShardPattern(save, save.address.name()); }

}  // namespace

absl::StatusOr<StateRewrite> PlanTensorFlowState(const Save& latest) {
  if (!latest.has_values || SavedModelFolderOf(latest))
    return absl::InvalidArgumentError(latest.address.text() +
                                      " is not a save of a run, and has no state file");
  StateRewrite rewrite{.file = latest.state_file.path()};
  CKPT_ASSIGN_OR_RETURN(const std::vector<Save> saves,
                        SavesIn(*latest.format, latest.address.parent()));
  if (std::ranges::count(saves, "checkpoint", NameInState) > 0)
    return absl::InvalidArgumentError(rewrite.file.string() + " is the name of a checkpoint");
  CKPT_ASSIGN_OR_RETURN(rewrite.old_text, ReadStateText(rewrite.file));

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

}  // namespace ckptscope
