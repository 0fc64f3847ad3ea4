#pragma once

#include "core/model/format.h"

namespace ckptscope {

// `address` is a prefix, any file of a checkpoint, a state file, a run folder, or a SavedModel or a
// part of one. A folder with no checkpoint of its own is searched a few levels deep.
absl::StatusOr<std::optional<Location>> FindTensorFlow(const Address& address, const Work& work);

std::vector<Address> LikelyTensorFlowFiles(const Address& address);

}  // namespace ckptscope
