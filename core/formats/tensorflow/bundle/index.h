#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/formats/tensorflow/files/table.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Where the bytes of one slice are.
struct StoredSlice {
  int32_t shard = 0;
  uint32_t masked_crc = 0;
  ByteRange range;
};

// A tensor's serialized index entries, kept so that the writer preserves unknown fields.
struct OriginalEntries : FormatData {
  std::string tensor;
  std::vector<std::string> slices;
};

// The contents of a V2 checkpoint's `.index` file.
struct BundleIndex {
  Listing listing;
  // Indexed by tensor, and then by slice.
  std::vector<absl::InlinedVector<StoredSlice, 1>> stored;
  absl::flat_hash_map<TensorId, OriginalEntries> original_entries;
  std::optional<int32_t> shard_count;  // Unknown if the header is lost.
};

// Damaged blocks and entries become problems of the listing. Fails if nothing can be listed.
absl::StatusOr<BundleIndex> ReadBundleIndex(const SortedFile& file);

}  // namespace ckptscope
