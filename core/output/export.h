#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/work.h"
#include "core/model/model.h"

namespace ckptscope {

struct ExportRequest {
  // Stored tensors. If all those of a variable are here, it goes out as one array; a table then has
  // its ids, versions and frequencies beside it.
  std::vector<TensorId> tensors;
  bool uses_own_names = false;  // Rather than keys.
  std::filesystem::path path;   // Its suffix gives the format.
};

struct ExportReport {
  int64_t arrays = 0;
  std::vector<std::string> notes;     // What was widened or renamed.
  std::vector<std::string> left_out;  // Each with the reason.
};

// Streams the values to a file, which appears only if all went well. What is written is held to the
// checksums, and a damaged tensor refuses the export.
absl::StatusOr<ExportReport> Export(const Model& model, const ExportRequest& request,
                                    const Work& work = {});

}  // namespace ckptscope
