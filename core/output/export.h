#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/work.h"
#include "core/model/model.h"

namespace ckptscope {

struct ExportRequest {
  // Stored tensors. If all the tensors of a variable are listed, the variable is written as one
  // array. A table's ids, versions and frequencies are then written beside its values.
  std::vector<TensorId> tensors;
  bool uses_own_names = false;  // Use variable names instead of keys.
  std::filesystem::path path;   // Its suffix gives the format.
};

struct ExportReport {
  int64_t arrays = 0;
  std::vector<std::string> notes;     // What was widened or renamed.
  std::vector<std::string> left_out;  // Each entry includes the reason.
};

// Streams the values to a file, which appears only if the export succeeds. The values are verified
// against their checksums, and a damaged tensor fails the export.
absl::StatusOr<ExportReport> Export(const Model& model, const ExportRequest& request,
                                    const Work& work = {});

}  // namespace ckptscope
