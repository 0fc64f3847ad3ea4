#pragma once

#include <filesystem>
#include <string>

#include "core/formats/save.h"

namespace ckptscope {

// A run's state file, rewritten with relative paths and without the saves that are gone.
struct StateRewrite {
  std::filesystem::path file;
  std::string old_text;  // Empty if there is no file.
  std::string new_text;
};

// Saves that it does not list stay unlisted, since a run deletes the old ones of those it lists.
absl::StatusOr<StateRewrite> PlanStateRewrite(const Save& latest);

// Refuses if the file has changed since it was planned. Returns where the old text is kept, if
// there was any.
absl::StatusOr<std::filesystem::path> WriteState(const StateRewrite& rewrite);

}  // namespace ckptscope
