#pragma once

#include "core/edit/revision.h"
#include "core/output/writer.h"

namespace ckptscope {

// Fails with kFailedPrecondition if the original is in a package, such as a SavedModel, that could
// not load the revision. May read values.
absl::Status CheckFitsPackage(const Revision& revision, const Work& work = {});

// After a failure or cancellation, the disk is
// unchanged. Fails with kAlreadyExists if setting `may_replace` would help.
absl::StatusOr<Saved> SaveRevision(const Revision& revision, const Destination& to,
                                   const Work& work = {});

}  // namespace ckptscope
