#pragma once

#include "app/cli/command.h"
#include "app/cli/output_options.h"
#include "core/edit/step.h"

namespace ckptscope::cli {

// The options that `edit` and `average` share.
struct EditOptions {
  std::optional<std::string> output;
  OutputOptions how;
  bool plain = false;
  bool dry_run = false;
  bool json = false;
  std::optional<std::string> recipe_to_save;

  std::vector<Option> Declare();
};

// `recipe_files` count as inputs, so they are never overwritten.
Outcome RunRecipe(const std::string& path, Recipe recipe,
                  const std::vector<std::filesystem::path>& recipe_files,
                  const EditOptions& options, Console& console);

}  // namespace ckptscope::cli
