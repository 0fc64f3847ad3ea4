#pragma once

#include <span>
#include <vector>

#include "core/storage/file.h"

namespace ckptscope {

// While it exists, the given parts of remote files are downloaded ahead of their use, in this
// order. Neighbours share a request. Local files need no plan, and are ignored.
class DownloadPlan {
 public:
  explicit DownloadPlan(std::span<const FileRange> ranges);
  DownloadPlan(const DownloadPlan&) = delete;
  DownloadPlan& operator=(const DownloadPlan&) = delete;
  ~DownloadPlan();

  static DownloadPlan OfWhole(const File& file);

 private:
  bool is_announced_ = false;
};

}  // namespace ckptscope
