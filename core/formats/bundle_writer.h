#pragma once

#include "core/base/new_file.h"
#include "core/base/work.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Streams `checkpoint` into the two files of a V2 checkpoint with one shard. Every checksum is
// verified on the way, so that damaged bytes never get a fresh one. Progress advances by bytes.
absl::Status WriteBundle(const Checkpoint& checkpoint, NewFile& data, NewFile& index,
                         const Work& work);

}  // namespace ckptscope
