#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/storage/address.h"

namespace ckptscope {

// What a run's `checkpoint` file says.
struct StateFile {
  // The base name of the latest save; its folder is often stale. A path typed with bare
  // backslashes can be read in two ways, so there may be a second guess.
  std::vector<std::string> latest_names;
  // As TensorFlow takes it: from the file's folder, unless it is absolute.
  std::filesystem::path latest_path;
  // The base names of the saves that the run looks after, oldest first, and their times if it has
  // one for each.
  std::vector<std::string> listed_names;
  std::vector<double> times;
  std::optional<double> last_preserved_time;
};

// Fails if the file is not a state file, whatever its name.
absl::StatusOr<StateFile> ReadStateFile(const Address& path);

// The last of the listed saves is the latest. Paths are relative, so that the folder can move.
std::string StateText(const StateFile& state);

}  // namespace ckptscope
