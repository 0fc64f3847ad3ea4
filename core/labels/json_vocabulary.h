#pragma once

#include <absl/status/statusor.h>

#include "core/labels/labels.h"

namespace ckptscope {

// Reads a vocab.json, which maps tokens to rows, or the vocabulary and the added tokens of a
// tokenizer.json.
absl::StatusOr<Labels> ReadJsonVocabulary(const std::filesystem::path& path, int64_t rows);

}  // namespace ckptscope
