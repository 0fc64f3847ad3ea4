#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/work.h"
#include "core/storage/file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// A safetensors file is a little-endian uint64, that many bytes of JSON, and then the values.

// The safetensors library has the same limit.
constexpr int64_t kLargestSafetensorsHeader = 100'000'000;
constexpr std::string_view kSafetensorsMetadataKey = "__metadata__";

struct HeaderEntry {
  std::string name;
  DType dtype = DType::kInvalid;  // It stays invalid for a dtype that we do not know.
  Shape shape;
  ByteRange range;  // Counted from the start of the file. A short file may not hold all of it.
};

struct SafetensorsHeader {
  std::vector<HeaderEntry> entries;  // Sorted by name.
  KeyValues metadata;
  // Why the safetensors library would refuse the file, although we can read some or all of it.
  std::vector<absl::Status> problems;
};

bool StartsLikeSafetensors(std::string_view head);

// Fails if the header is too large, is not whole, or gives a shape or offsets that cannot be true.
absl::StatusOr<SafetensorsHeader> ReadSafetensorsHeader(const File& file, const Work& work);

}  // namespace ckptscope
