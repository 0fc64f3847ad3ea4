#pragma once

#include "core/model/model.h"

namespace ckptscope {

// Why the original's graph could not restore the edited tensors. Empty if it could.
std::string FirstGraphMismatch(const Model& original, const Checkpoint& edited);

absl::Status CheckFitsSavedModel(const Model& original,
                                 const std::shared_ptr<const Checkpoint>& edited, const Work& work);

// Whether TensorFlow can restore the dtype into other slices than it was saved in.
bool CanReassemble(DType dtype);

}  // namespace ckptscope
