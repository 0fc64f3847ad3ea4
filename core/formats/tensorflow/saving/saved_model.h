#pragma once

#include "core/output/writer.h"

namespace ckptscope {

// Copies the SavedModel `source` to the folder `request.path`, with other variables. The folder
// appears whole or not at all.
absl::StatusOr<Saved> SaveSavedModel(const Address& source, const Checkpoint& variables,
                                     const SaveRequest& request, const Work& work);

}  // namespace ckptscope
