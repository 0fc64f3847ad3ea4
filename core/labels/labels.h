#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/base/text_list.h"

namespace ckptscope {

// A name for each row of a matrix.
struct Labels {
  std::filesystem::path path;
  TextList items;
  std::string note;  // What a person should know, such as that there are more labels than rows.

  std::string Of(int64_t row) const {
    return std::string(row < std::ssize(items) ? items[row] : "");
  }
  // Failing an exact match, white space around a label is overlooked.
  std::optional<int64_t> Find(const std::string& label) const;
};

// Reads a line for each row, from plain text, TSV or CSV, with or without a header.
absl::StatusOr<Labels> ReadLabels(const std::filesystem::path& path, int64_t rows);

// The file that projector_config.pbtxt in `folder` gives for a tensor that goes by any of `names`.
absl::StatusOr<std::optional<std::filesystem::path>> FindProjectorLabels(
    const std::filesystem::path& folder, const std::vector<std::string>& names);

}  // namespace ckptscope
