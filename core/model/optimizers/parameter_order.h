#pragma once

#include <optional>
#include <vector>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// A PyTorch optimizer knows its parameters only by position. This infers them from their shapes.

// The shapes of one group's parameters, in order. A parameter without state fits any shape.
using GroupShapes = std::vector<std::optional<Shape>>;

class ParameterFinder {
 public:
  // `is_state` tells the tensors that belong to optimizers.
  ParameterFinder(const Checkpoint& checkpoint, const std::vector<bool>& is_state);

  // Returns a tensor for each position of each group in turn, or nothing. A tensor is given out
  // only once. `optimizer` is the key of its dict.
  std::vector<TensorId> Take(std::string_view optimizer, std::span<const GroupShapes> groups);

 private:
  using Pool = std::vector<TensorId>;

  Pool LatestFit(const GroupShapes& group, const Pool& pool) const;
  Pool WholeClassFit(const GroupShapes& group, const Pool& pool) const;
  Pool Align(std::span<const GroupShapes> groups, Pool pool) const;

  const Checkpoint& checkpoint_;
  std::vector<std::pair<std::string_view, Pool>> pools_;  // For each state dict, in file order.
};

}  // namespace ckptscope
