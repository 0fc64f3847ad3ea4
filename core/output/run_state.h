#pragma once

#include <filesystem>

#include <absl/status/statusor.h>

#include "core/model/save.h"

namespace ckptscope {

// A run's state file, rewritten with relative paths and without the saves that are gone.
struct StateRewrite {
  std::filesystem::path file;
  std::string old_text;  // Empty if there is no file.
  std::string new_text;
};

absl::StatusOr<StateRewrite> PlanStateRewrite(const Save& latest);

// Refuses if the file has changed since the rewrite was planned. Returns where the old text is
// kept, if there was any.
absl::StatusOr<std::filesystem::path> WriteState(const StateRewrite& rewrite);

// Empty if there is no such file.
absl::StatusOr<std::string> ReadStateText(const std::filesystem::path& file);

}  // namespace ckptscope
