#pragma once

#include <list>

#include "app/cli/command.h"
#include "core/edit/step.h"

namespace ckptscope::cli {

// The options of `ckpt edit` that make up a recipe, in the order they are given.
class StepOptions {
 public:
  StepOptions();
  StepOptions(const StepOptions&) = delete;
  StepOptions& operator=(const StepOptions&) = delete;
  ~StepOptions() = default;

  const std::vector<Option>& options() const { return options_; }
  // Returns the recipe, or the first error in the options.
  absl::StatusOr<Recipe> recipe() const;
  const std::vector<std::filesystem::path>& recipe_files() const { return recipe_files_; }

 private:
  void Declare(Option option, std::function<absl::Status(const std::string&)> read);

  std::vector<Option> options_;
  std::list<InOrder> readers_;
  Recipe recipe_;
  bool can_modify_ = false;  // The last step came from an option, not from a file.
  std::vector<std::filesystem::path> recipe_files_;
  absl::Status status_;
};

}  // namespace ckptscope::cli
