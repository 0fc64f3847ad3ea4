#pragma once

#include <filesystem>

#include "core/edit/step.h"
#include "core/output/input_files.h"

namespace ckptscope {

// Paths in a recipe's file start from its folder, so that they can move together.
absl::StatusOr<Recipe> ReadRecipe(const std::filesystem::path& path);
absl::Status WriteRecipe(const Recipe& recipe, const std::filesystem::path& path,
                         InputFiles inputs = {});

// The same JSON, for a file that lies in `folder`.
absl::StatusOr<Recipe> ParseRecipe(std::string_view text, const std::filesystem::path& folder);
absl::StatusOr<std::string> RecipeText(const Recipe& recipe, const std::filesystem::path& folder);

}  // namespace ckptscope
