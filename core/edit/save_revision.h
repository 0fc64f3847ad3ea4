#pragma once

#include "core/edit/revision.h"
#include "core/output/writer.h"

namespace ckptscope {

struct Destination {
  std::filesystem::path path;  // A prefix, or a folder for a package.
  bool may_replace = false;
  bool is_plain = false;  // A checkpoint alone, even of a package.
  std::vector<std::filesystem::path> other_inputs;
};

// Fails with kFailedPrecondition if the original is in a package, such as a SavedModel, that could
// not load the revision. It may read values.
absl::Status CheckFitsPackage(const Revision& revision, const Work& work = {});

// Saves it in the original's format. If that fails or is cancelled, the disk is as it was. Fails
// with kAlreadyExists where `may_replace` would help.
absl::StatusOr<Saved> SaveRevision(const Revision& revision, const Destination& to,
                                   const Work& work = {});

}  // namespace ckptscope
