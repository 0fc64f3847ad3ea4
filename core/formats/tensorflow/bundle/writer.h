#pragma once

#include "core/base/work.h"
#include "core/storage/new_file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// As far as its listing tells.
absl::Status CheckWritable(const Checkpoint& checkpoint);

// Streams `checkpoint` into the two files of a V2 checkpoint with one shard. Stored tensors are
// verified on the way, so that damaged bytes never get a fresh checksum; the inputs of computed
// ones are the caller's to verify. Progress advances by bytes, which the caller announces.
absl::Status WriteBundle(const Checkpoint& checkpoint, NewFile& data, NewFile& index,
                         const Work& work);

}  // namespace ckptscope
