#pragma once

#include "core/output/writer.h"

namespace ckptscope {

// Writes a V2 checkpoint with the prefix `request.path`, and creates its folder if needed. `meta`
// is a graph file to copy beside the checkpoint, and may be empty.
absl::StatusOr<Saved> SaveBundle(const Checkpoint& checkpoint, const SaveRequest& request,
                                 const Address& meta, const Work& work);

// Adds the data files and then the index, because readers assume a save is complete once it has an
// index.
absl::Status AddBundleFiles(const Checkpoint& checkpoint, const std::string& prefix,
                            int64_t shard_bytes, OutputFiles& files, const Work& work);

// Returns a warning if TensorFlow would fail to restore from this path.
std::optional<std::string> NoteOnPatternInPath(const std::filesystem::path& prefix);

}  // namespace ckptscope
