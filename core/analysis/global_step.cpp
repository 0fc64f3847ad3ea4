#include "core/analysis/global_step.h"

#include <cmath>
#include <set>

#include "core/analysis/scan.h"

namespace ckptscope {

namespace {

absl::StatusOr<int64_t> StepsIn(const Model& model, TensorId counter) {
  CKPT_RETURN_IF_ERROR(VerifyTensor(model.stored(), counter, {}));
  const double step = model.ReadScalar(counter).value_or(NAN);
  if (std::abs(step) < 1e18) return static_cast<int64_t>(step);
  return absl::OutOfRangeError("global_step is not a valid step count");
}

bool IsStepName(std::string_view part) {
  return part == "step" || part == "steps" || part == "train_step";
}

}  // namespace

absl::StatusOr<int64_t> GlobalStepOf(const Model& model) {
  const std::optional<TensorId> counter = model.global_step();
  return counter ? StepsIn(model, *counter) : absl::NotFoundError("there is no global_step");
}

std::optional<int64_t> KnownStepOf(const Model& model) {
  const absl::StatusOr<int64_t> step = GlobalStepOf(model);
  return step.ok() ? std::optional(*step) : std::nullopt;
}

std::optional<int64_t> TrainingStepOf(const Model& model) {
  if (model.description().recorded_step) return model.description().recorded_step;
  if (model.global_step()) return KnownStepOf(model);
  for (const auto is_named : {IsStepName, IsIterationCount}) {
    std::set<int64_t> counts;
    for (size_t i = 0; i < model.stored().tensors().size(); ++i) {
      if (model.meaning(TensorAt(i)).role != Role::kCounter ||
          !is_named(LastPart(model.ShortKey(model.stored().tensors()[i].key))))
        continue;
      if (const absl::StatusOr<int64_t> steps = StepsIn(model, TensorAt(i)); steps.ok())
        counts.insert(*steps);
    }
    if (counts.size() == 1) return *counts.begin();
  }
  return std::nullopt;
}

}  // namespace ckptscope
