#include "core/edit/replay.h"

#include <algorithm>

#include "core/edit/save_revision.h"

namespace ckptscope {

bool Replay::Begins(std::span<const Step> recipe) const {
  return steps.size() <= recipe.size() && std::ranges::equal(steps, recipe.first(steps.size()));
}

Replay Replay::Continued(std::span<const Step> recipe, const Work& work) const {
  Replay replay{steps, outcomes, revision};
  for (const Step& step : recipe.subspan(steps.size())) {
    absl::StatusOr<Revision> next = Apply(*replay.revision, step, work);
    replay.error = next.status();
    if (!next.ok()) break;
    if (const absl::Status fits = CheckFitsPackage(*next, work); absl::IsFailedPrecondition(fits))
      next->notes.push_back(
          "From here on only a plain checkpoint can be saved: " + MessageOf(fits) + ".");
    replay.steps.push_back(step);
    replay.outcomes.push_back({next->notes, next->Bytes()});
    replay.revision = std::make_shared<const Revision>(*std::move(next));
  }
  return replay;
}

}  // namespace ckptscope
