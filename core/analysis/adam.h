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
  double steps = 0;  // For the bias correction; 0 disables it.

  bool adds_epsilon_last = false;  // After the bias correction, as PyTorch does.
  bool is_adamax = false;          // Adamax's v is a maximum gradient, not a mean square.

  // Replaces each m by its update. TensorFlow and Keras add ε to √v before they correct the bias.
  void TurnIntoSteps(std::span<double> m, std::span<const double> v) const;
};

struct AdamSlots {
  VariableId m;
  VariableId v;
};

// Finds m and v for a weight, or for the weight that owns the slot `variable`. For AMSGrad, v is
// vhat, because the update divides by vhat.
std::optional<AdamSlots> FindAdamSlots(const Model& model, VariableId variable);
// Fails, with the reason, unless the slots alone give the optimizer's last update.
absl::Status CheckStepIsKnown(const Model& model, const AdamSlots& slots);

// TF1 stores β^(steps + 1). In a long run the power underflows to zero, and the result is then only
// a lower bound.
double StepsFromPower(double power, double beta);

// Reads the settings that the checkpoint records, and uses the optimizer's defaults for the rest.
// TF1 records the step count only as a power of β₂, so the count depends on `known_beta2`.
AdamSettings ReadAdamSettings(const Model& model, const AdamSlots& slots,
                              std::optional<double> known_beta2 = {});

// Returns a checkpoint whose only tensor is the last update, in units of the learning rate,
// computed on read. The tensor has the shape and row order of m. A keyed table's v is joined by id;
// the update is NaN for an id that v lacks.
absl::StatusOr<std::shared_ptr<const Checkpoint>> EffectiveStep(const Model& model,
                                                                const AdamSlots& slots,
                                                                const AdamSettings& settings,
                                                                const Work& work = {});

}  // namespace ckptscope
