#pragma once

#include <span>
#include <vector>

#include "core/storage/storage.h"

namespace ckptscope {

// Detects files that are overwritten in place, as cp does. Deleting a file or renaming another over
// it does not count, because an open file still returns the old bytes.
class OverwriteCheck {
 public:
  explicit OverwriteCheck(std::span<const Address> files);

  absl::Status CheckNoneSince() const;

 private:
  std::vector<Entry> files_;
};

}  // namespace ckptscope
