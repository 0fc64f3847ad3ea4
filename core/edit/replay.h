#pragma once

#include "core/edit/revision.h"

namespace ckptscope {

// The steps of a recipe, as far as they could be applied.
struct Replay {
  struct Outcome {
    std::vector<std::string> notes;
    int64_t bytes = 0;  // The size of the checkpoint after the step.
  };

  Recipe steps;
  std::vector<Outcome> outcomes;
  RevisionPtr revision;
  absl::Status error;  // Why the next step could not be applied.

  bool Begins(std::span<const Step> recipe) const;
  // Applies the remaining steps of `recipe`. Requires Begins(recipe).
  Replay Continued(std::span<const Step> recipe, const Work& work) const;
};

}  // namespace ckptscope
