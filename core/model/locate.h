#pragma once

#include <absl/status/statusor.h>

#include "core/model/format.h"

namespace ckptscope {

// `address` is anything that a user may give: any file of a checkpoint, its prefix, its folder or a
// run's folder. The first format that finds a save there decides.
absl::StatusOr<Location> Locate(const Address& address, const Work& work = {});

// Finds the chosen save again, with the saves that are now beside it. If a training job has
// deleted the save, the run's latest is chosen and the note says so.
absl::StatusOr<Location> LocateAgain(const Location& old, const Work& work = {});
// Lists the saves beside the chosen one anew. A deleted chosen save stays, since it can still be
// read.
absl::StatusOr<Location> WithCurrentSaves(Location location, const Work& work = {});

// The saves directly in `folder`.
absl::StatusOr<std::vector<Save>> SavesIn(const Format& format, const Address& folder,
                                          const Work& work = {});
// The saves in the folder of `member`. Each remote one costs requests, so there it gives only those
// whose names start with the same word.
absl::StatusOr<std::vector<Save>> SavesBeside(const Format& format, const Address& member,
                                              const Work& work = {});

// The saves of the run that `member` belongs to, as they are now.
absl::StatusOr<std::vector<Save>> SavesOfRun(const Save& member, const Work& work = {});

struct SavesFound {
  std::vector<Save> saves;  // Nearest first.
  absl::Status skipped;     // The first folder that could not be searched.
};

// Searches the folders below `root`, within bounds that keep a home folder quick. A folder that
// cannot be listed is an error unless saves are found elsewhere.
absl::StatusOr<SavesFound> SavesBelow(const Format& format, const Address& root, const Work& work);

}  // namespace ckptscope
