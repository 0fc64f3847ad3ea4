#pragma once

#include <string>
#include <vector>

#include "app/cli/command.h"
#include "core/compare/comparison.h"

namespace ckptscope::cli {

// The options that name two checkpoints and pair their variables.
struct CompareOptions {
  std::string a;
  std::string b;
  std::vector<std::string> renames;
  bool by_name = false;
  std::optional<std::string> pair;
  bool json = false;

  // Returns these options, with `others` inserted after the two paths.
  std::vector<Option> Declare(std::vector<Option> others);
};

absl::StatusOr<Comparison> OpenComparison(const CompareOptions& options, Console& console);

}  // namespace ckptscope::cli
