#pragma once

#include <vector>

#include "core/findings/findings.h"

namespace ckptscope {

// The inputs that every group of checks shares, and the findings so far.
struct Inspection {
  const Model& model;
  const CheckOptions& options;  // Includes the statistics of every tensor.
  const Work& work;
  std::vector<Finding> findings;

  // Null if the tensor cannot be read.
  const Statistics* StatisticsOf(TensorId tensor) const {
    const auto& result = *options.known[IndexOf(tensor)];
    return result.ok() ? &*result : nullptr;
  }
  bool IsReadable(VariableId variable) const;
};

// These functions return no status, because a failed read loses only its own finding.
void CheckFiles(Inspection& inspection);
void CheckValues(Inspection& inspection);
void CheckTables(Inspection& inspection);
void CheckOptimizer(Inspection& inspection);

}  // namespace ckptscope
