#pragma once

#include <memory>
#include <optional>

#include "core/base/work.h"
#include "core/model/model.h"

namespace ckptscope {

struct AdamSettings {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double steps = 0;  // For the bias correction; 0 makes none.

  bool is_adamax = false;  // Its v is a largest gradient, not a mean square.

  // Replaces each m by its update. TensorFlow and Keras add ε to √v before they correct the bias.
  void TurnIntoSteps(std::span<double> m, std::span<const double> v) const;
};

struct AdamSlots {
  VariableId m;
  VariableId v;
};

// Of a weight, or of the weight that `variable` is a slot of. AMSGrad divides by vhat, which is
// then its v.
std::optional<AdamSlots> FindAdamSlots(const Model& model, VariableId variable);
// Fails, with the reason, unless the slots alone give the optimizer's last update.
absl::Status CheckStepIsKnown(const Model& model, const AdamSlots& slots);

// TF1 keeps β to the power of one more than the steps. In a long run that falls to zero, and this
// is then only a lower bound.
double StepsFromPower(double power, double beta);

// What the checkpoint records, and for the rest the defaults of the optimizer that wrote it.
// TF1 records the steps only as a power of β₂, so they depend on `known_beta2`.
AdamSettings ReadAdamSettings(const Model& model, const AdamSlots& slots,
                              std::optional<double> known_beta2 = {});

// A checkpoint whose one tensor is the last update in learning rates, computed as it is
// read. It has the shape and row order of m. A table's v is joined by id; the step is NaN for an id
// that v lacks.
absl::StatusOr<std::shared_ptr<const Checkpoint>> EffectiveStep(const Model& model,
                                                                const AdamSlots& slots,
                                                                const AdamSettings& settings,
                                                                const Work& work = {});

}  // namespace ckptscope
