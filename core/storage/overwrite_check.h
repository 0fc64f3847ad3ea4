#pragma once

#include <span>
#include <vector>

#include "core/storage/storage.h"

namespace ckptscope {

// Notices files that are written in place, as cp does. A file that is deleted or renamed over does
// not count, because an open file goes on giving the old bytes.
class OverwriteCheck {
 public:
  explicit OverwriteCheck(std::span<const Address> files);

  absl::Status CheckNoneSince() const;

 private:
  std::vector<Entry> files_;
};

}  // namespace ckptscope
