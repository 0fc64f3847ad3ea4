#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include <sys/stat.h>

#include "core/base/status.h"

namespace ckptscope {

// Notices files that are written in place, as by cp. One that is deleted or renamed over does not
// count: whoever has it open goes on reading the old bytes.
class OverwriteCheck {
 public:
  explicit OverwriteCheck(std::span<const std::filesystem::path> files);

  absl::Status CheckNoneSince() const;

 private:
  std::vector<std::pair<std::filesystem::path, struct stat>> files_;
};

}  // namespace ckptscope
