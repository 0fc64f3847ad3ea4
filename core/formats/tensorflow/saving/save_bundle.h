#pragma once

#include "core/output/writer.h"

namespace ckptscope {

// Writes a V2 checkpoint with the prefix `request.path`, and its folder if need be. `meta` is a
// graph to copy beside it, and may be empty.
absl::StatusOr<Saved> SaveBundle(const Checkpoint& checkpoint, const SaveRequest& request,
                                 const Address& meta, const Work& work);

// Adds the data file and then the index: a reader takes the index as the sign that all is there.
absl::Status AddBundleFiles(const Checkpoint& checkpoint, const std::string& prefix,
                            OutputFiles& files, const Work& work);

// None unless TensorFlow would fail to restore from this path.
std::optional<std::string> NoteOnPatternInPath(const std::filesystem::path& prefix);

}  // namespace ckptscope
