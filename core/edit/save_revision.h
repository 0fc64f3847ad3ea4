#pragma once

#include "core/edit/revision.h"

namespace ckptscope {

struct Destination {
  std::filesystem::path path;  // A prefix, or a folder for a SavedModel.
  bool may_replace = false;
  bool is_plain = false;  // A checkpoint alone, even of a SavedModel.
  std::vector<std::filesystem::path> other_inputs;
};

struct Saved {
  std::filesystem::path path;
  std::vector<std::string> notes;
  bool is_beside_other_state = false;  // Its folder has a state file that was not written for it.
};

bool IsSavedModel(const Save& save);

// Fails with kFailedPrecondition if the SavedModel's graph could not load the revision. It may read
// values.
absl::Status CheckFitsSavedModel(const Revision& revision, const Work& work = {});

// If it fails or is cancelled, the disk is as it was. Fails with kAlreadyExists where `may_replace`
// would help.
absl::StatusOr<Saved> SaveRevision(const Revision& revision, const Destination& to,
                                   const Work& work = {});

}  // namespace ckptscope
