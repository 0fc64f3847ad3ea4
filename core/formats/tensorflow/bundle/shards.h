#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/formats/tensorflow/bundle/index.h"
#include "core/storage/file.h"

namespace ckptscope {

// The data files of a V2 checkpoint. They stay open, so that they still match the index after a
// training job replaces them.
class BundleShards {
 public:
  // Opens the data files that `index` uses, and records in its listing which tensors are
  // unreadable.
  BundleShards(const std::string& prefix, BundleIndex& index);

  // The file that holds all of `slice`, which belongs to the tensor `key`.
  absl::StatusOr<const File*> FileOf(const StoredSlice& slice, std::string_view key) const;

  size_t count() const { return files_.size(); }

 private:
  absl::Status ProblemOf(int32_t shard, int64_t needed_size) const;
  void MarkLostTensors(BundleIndex& index) const;

  std::map<int32_t, absl::StatusOr<std::shared_ptr<const File>>> files_;
};

}  // namespace ckptscope
