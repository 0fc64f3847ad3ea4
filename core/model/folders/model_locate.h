#pragma once

#include "core/model/folders/model_saves.h"

namespace ckptscope {

// `address` is a file, an index, a shard, a model's folder, or a folder of any of these.
absl::StatusOr<std::optional<Location>> FindModel(const ModelLayout& layout, const Address& address,
                                                  const Work& work);

// Adds the other saves of its run. A save that is named in full opens even if they cannot be
// listed.
Location WithRestOfRun(Save save, const Work& work);
// The saves in a folder, or else in the folders below it.
absl::StatusOr<std::optional<Location>> LocateSavesIn(const Format& format, const Address& folder,
                                                      const Work& work);

}  // namespace ckptscope
