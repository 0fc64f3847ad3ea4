#pragma once

#include <string>
#include <vector>

#include "app/cli/command.h"
#include "core/compare/comparison.h"
#include "core/compare/history/history.h"

namespace ckptscope::cli {

// The options that name two checkpoints and pair their variables.
struct CompareOptions {
  std::string a;
  std::string b;
  std::vector<std::string> renames;
  bool by_name = false;
  bool translates = false;

  bool PairsByName() const { return pair ? pair != "key" : by_name || translates; }

  std::optional<std::string> pair;
  bool json = false;

  // Returns these options, with `others` inserted after the two paths.
  std::vector<Option> Declare(std::vector<Option> others);
};

absl::StatusOr<Comparison> OpenComparison(const CompareOptions& options, Console& console);

// Finds a variable by its key, path or name. In a comparison, item i of A is in pair i.
absl::StatusOr<size_t> FindItem(const Inventory& items, const std::string& name);

// Reads every save of the run that `path` belongs to. The history has at least one snapshot.
absl::StatusOr<std::vector<Save>> FindRun(const std::string& path, Console& console);
absl::StatusOr<History> ReadRun(const std::string& path, Console& console,
                                const Address& summaries = {});

}  // namespace ckptscope::cli
