#pragma once

#include "core/base/work.h"
#include "core/storage/address.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

constexpr std::string_view kDistributedIndex = ".metadata";

// Opens a folder of torch.distributed.checkpoint by its index. Each chunk of a tensor is a whole
// PyTorch file within one of the ranks' files.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenDistributed(const Address& index,
                                                                  const Work& work);

}  // namespace ckptscope
