#pragma once

#include <memory>
#include <vector>

#include "core/model/model.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// Presents a model as a checkpoint with one tensor per variable, so that code written for tensors
// also works on variables. The keys are the variables' names, made unique, with slots below their
// weights.
class VariableView {
 public:
  explicit VariableView(const Model& model);

  const std::shared_ptr<const Checkpoint>& checkpoint() const { return checkpoint_; }
  VariableId VariableAt(TensorId tensor) const { return variables_[IndexOf(tensor)]; }
  TensorId TensorOf(VariableId variable) const { return tensors_[IndexOf(variable)]; }
  const std::string& PathOf(VariableId variable) const {
    return checkpoint_->tensor(TensorOf(variable)).key;
  }

  // The sizes in the tree include the variables' ids and copies.
  NameTree MakeTree(const Model& model) const;

 private:
  std::shared_ptr<const Checkpoint> checkpoint_;
  std::vector<VariableId> variables_;
  std::vector<TensorId> tensors_;
};

}  // namespace ckptscope
