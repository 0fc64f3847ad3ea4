#pragma once

#include "core/output/writer.h"

namespace ckptscope {

// Copies the SavedModel `source` to the folder `request.path`, and replaces its variables. The
// folder appears only when it is complete.
absl::StatusOr<Saved> SaveSavedModel(const Address& source, const Checkpoint& variables,
                                     const SaveRequest& request, const Work& work);

}  // namespace ckptscope
