#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/formats/save.h"

namespace ckptscope {

// What a path that a person gave stands for.
struct Location {
  std::filesystem::path folder;  // The run or SavedModel.
  std::vector<Save> saves;       // Never empty: the one meant, and the others beside it.
  std::optional<size_t> chosen;  // None if nothing speaks for one of them.
  // The folder holds unrelated checkpoints and nothing says which is meant, so ask if you can.
  bool is_ambiguous = false;
  // Why the choice may surprise, such as a state file that names a save that is gone.
  std::string note;

  // Forgets the saves that are not of the chosen one's series.
  void KeepChosenRun();

  // The save's path within the folder.
  std::string NameOf(const Save& save) const;
};

// `path` is a prefix, any file of a checkpoint, a state file, a run folder, or a SavedModel or a
// part of one. A folder with no checkpoint of its own is searched a few levels deep.
absl::StatusOr<Location> Locate(const std::filesystem::path& path);

}  // namespace ckptscope
