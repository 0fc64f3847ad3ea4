#pragma once

#include "core/base/work.h"
#include "core/storage/new_file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Checks only the listing, without reading any values.
absl::Status CheckWritable(const Checkpoint& checkpoint);

// Streams `checkpoint` into the two files of a V2 checkpoint with one shard. Stored tensors are
// verified as they are copied, so that damaged bytes never get a fresh checksum. The caller must
// verify the inputs of computed tensors. Progress advances by bytes; the caller must call
// Work::Expect.
absl::Status WriteBundle(const Checkpoint& checkpoint, NewFile& data, NewFile& index,
                         const Work& work);

}  // namespace ckptscope
