#include "core/analysis/global_step.h"

#include <cmath>

#include "core/analysis/scan.h"

namespace ckptscope {

absl::StatusOr<int64_t> GlobalStepOf(const Model& model) {
  const std::optional<TensorId> counter = model.global_step();
  if (!counter) return absl::NotFoundError("there is no global_step");
  CKPT_RETURN_IF_ERROR(VerifyTensor(model.stored(), *counter, {}));
  const double step = model.ReadScalar(*counter).value_or(NAN);
  if (std::abs(step) < 1e18) return static_cast<int64_t>(step);
  return absl::OutOfRangeError("global_step holds no count of steps");
}

std::optional<int64_t> KnownStepOf(const Model& model) {
  const absl::StatusOr<int64_t> step = GlobalStepOf(model);
  return step.ok() ? std::optional(*step) : std::nullopt;
}

}  // namespace ckptscope
