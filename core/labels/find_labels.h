#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace ckptscope {

// The file that projector_config.pbtxt in `folder` gives for a tensor that goes by any of `names`.
absl::StatusOr<std::optional<std::filesystem::path>> FindProjectorLabels(
    const std::filesystem::path& folder, const std::vector<std::string>& names);

// The files in `folder` and in the folder above it that may be labels, nearest first: vocabularies,
// and TSV and CSV files. Given a number of `rows`, only files of about that length count.
std::vector<std::filesystem::path> FindLabelFiles(const std::filesystem::path& folder,
                                                  std::optional<int64_t> rows);

}  // namespace ckptscope
