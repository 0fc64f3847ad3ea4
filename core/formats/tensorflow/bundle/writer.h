#pragma once

#include "core/base/work.h"
#include "core/storage/new_file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Checks only the listing, without reading any values.
absl::Status CheckWritable(const Checkpoint& checkpoint);

struct BundleShard {
  NewFile* data = nullptr;
  std::vector<TensorId> tensors;
};

// Streams `checkpoint` into the files of a V2 checkpoint. Stored tensors are
// verified as they are copied, so that damaged bytes never get a fresh checksum. The caller must
// verify the inputs of computed tensors. Progress advances by bytes; the caller must call
// Work::Expect.
absl::Status WriteBundle(const Checkpoint& checkpoint, std::span<const BundleShard> shards,
                         NewFile& index, const Work& work);

}  // namespace ckptscope
