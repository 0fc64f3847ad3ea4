#pragma once

#include <filesystem>

#include "core/edit/step.h"
#include "core/output/input_files.h"

namespace ckptscope {

// Paths in a recipe file are relative to its folder, so that the files can be moved together.
absl::StatusOr<Recipe> ReadRecipe(const std::filesystem::path& path);
absl::Status WriteRecipe(const Recipe& recipe, const std::filesystem::path& path,
                         InputFiles inputs = {});

// These work on the JSON text of a recipe file that is in `folder`.
absl::StatusOr<Recipe> ParseRecipe(std::string_view text, const std::filesystem::path& folder);
absl::StatusOr<std::string> RecipeText(const Recipe& recipe, const std::filesystem::path& folder);

}  // namespace ckptscope
