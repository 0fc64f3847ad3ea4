#pragma once

#include "core/base/work.h"
#include "core/storage/address.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Reads the header of one file.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenSafetensorsFile(const Address& address,
                                                                      const Work& work);

}  // namespace ckptscope
