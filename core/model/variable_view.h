#pragma once

#include <memory>
#include <vector>

#include "core/model/model.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// A model as a checkpoint with one tensor for each variable, so that everything that works on
// tensors works on variables. Its keys are their names, made unique, with slots below their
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

  // Its bytes are all that the variables take, ids and copies included.
  NameTree MakeTree(const Model& model) const;

 private:
  std::shared_ptr<const Checkpoint> checkpoint_;
  std::vector<VariableId> variables_;
  std::vector<TensorId> tensors_;
};

}  // namespace ckptscope
