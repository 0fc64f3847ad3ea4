#pragma once

#include <absl/status/statusor.h>

#include "core/base/work.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// These pass `sink` little-endian elements in row-major order, and return their checksum of the
// given kind. They fail if what they read does not match the stored checksums.

// For a numeric slice. Its chunks are read or computed on every core.
absl::StatusOr<Checksum> StreamSlice(const Checkpoint& checkpoint, SliceRef slice,
                                     ChecksumKind kind, ByteSink sink, const Work& work);

// For any tensor but strings, however it is sliced. Two float4 values share a byte.
absl::StatusOr<Checksum> StreamTensor(const Checkpoint& checkpoint, TensorId tensor,
                                      ChecksumKind kind, ByteSink sink, const Work& work);

// How many bytes StreamTensor gives.
int64_t StreamedSize(const TensorInfo& info);

}  // namespace ckptscope
