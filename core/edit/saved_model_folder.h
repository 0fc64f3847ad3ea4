#pragma once

#include "core/edit/saving.h"

namespace ckptscope {

// None unless the save is a SavedModel's variables.
std::optional<std::filesystem::path> SavedModelFolderOf(const Save& save);

// Copies the SavedModel `source` to the folder `request.prefix`, with other variables. The folder
// appears whole or not at all. Returns notes for the user.
absl::StatusOr<std::vector<std::string>> WriteSavedModel(const std::filesystem::path& source,
                                                         const Checkpoint& variables,
                                                         const SaveRequest& request,
                                                         const Work& work);

}  // namespace ckptscope
