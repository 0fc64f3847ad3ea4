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
  // The base name of the latest save; the recorded folder is often out of date. A path with
  // unescaped backslashes can be read in two ways, so there may be two candidates.
  std::vector<std::string> latest_names;
  // The path as TensorFlow reads it: absolute, or relative to the state file's folder.
  std::filesystem::path latest_path;
  // The base names of the saves that the run manages, oldest first. `times` is empty unless the
  // file has a time for every save.
  std::vector<std::string> listed_names;
  std::vector<double> times;
  std::optional<double> last_preserved_time;
};

// Fails if the file is not a state file, whatever its name.
absl::StatusOr<StateFile> ReadStateFile(const Address& path);

// The last of the listed saves is the latest. Paths are relative, so that the folder can move.
std::string StateText(const StateFile& state);

}  // namespace ckptscope
