#pragma once

#include "core/model/folders/model_saves.h"
#include "core/output/writer.h"

namespace ckptscope {

// Saves in a format whose files are laid out as Hugging Face's libraries do it. A path with one of
// the format's suffixes is one file, or shards beside their index. Any other path is a folder if
// the original is one, and then gets the original's other files too.
absl::StatusOr<Saved> SaveModelFiles(const ModelLayout& layout, const Checkpoint& checkpoint,
                                     const SaveRequest& request, const Work& work);

}  // namespace ckptscope
