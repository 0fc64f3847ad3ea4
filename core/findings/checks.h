#pragma once

#include <vector>

#include "core/findings/findings.h"

namespace ckptscope {

// What each group of checks is given, and adds to.
struct Inspection {
  const Model& model;
  const CheckOptions& options;  // With the statistics of every tensor.
  const Work& work;
  std::vector<Finding> findings;

  // Null if the tensor cannot be read.
  const Statistics* StatisticsOf(TensorId tensor) const {
    const auto& result = *options.known[IndexOf(tensor)];
    return result.ok() ? &*result : nullptr;
  }
  bool IsReadable(VariableId variable) const;
};

// A read that fails midway costs only its own finding, so these return nothing.
void CheckFiles(Inspection& inspection);
void CheckValues(Inspection& inspection);
void CheckTables(Inspection& inspection);
void CheckOptimizer(Inspection& inspection);

}  // namespace ckptscope
