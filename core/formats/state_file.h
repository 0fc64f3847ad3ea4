#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/status.h"

namespace ckptscope {

// What a run's `checkpoint` file says.
struct StateFile {
  // The base name of the latest save; its folder is often stale. A path typed with bare
  // backslashes can be read in two ways, so there may be a second guess.
  std::vector<std::string> latest_names;
};

// Fails if the file is not a state file, whatever its name.
absl::StatusOr<StateFile> ReadStateFile(const std::filesystem::path& path);

}  // namespace ckptscope
