#pragma once

#include <span>

#include <absl/status/statusor.h>

#include "core/labels/labels.h"

namespace ckptscope {

// The ids of a keyed table's rows, as from Rows::IntegersOf. A matrix has none.
struct RowIds {
  std::span<const int64_t> numbers;
  bool are_hashes = false;
};

// Reads plain text, TSV or CSV, with or without a header, or a tokenizer's JSON vocabulary. Rows
// are joined by an id column if there is one that fits, and otherwise by line.
absl::StatusOr<Labels> ReadLabels(const std::filesystem::path& path, int64_t rows, RowIds ids = {});

}  // namespace ckptscope
