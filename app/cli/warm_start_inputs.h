#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/cli/command.h"
#include "core/warmstart/notices/notices.h"

namespace ckptscope::cli {

// The options that the warm-start commands share.
struct WarmStartOptions {
  std::optional<std::string> source;
  std::optional<std::string> target;
  std::optional<std::string> plan;
  std::optional<std::string> settings;
  std::vector<std::string> matches;
  std::vector<std::string> excludes;
  std::vector<std::string> renames;
  std::optional<std::string> pair;
  std::vector<std::string> links;
  std::vector<std::string> flattens;
  bool auto_match = false;
  bool casts = false;
  bool with_optimizer = false;
  bool with_step = false;
  bool only_fitting = false;
  int steps_to_live = 0;
  bool json = false;

  // Returns these options, followed by `others`.
  std::vector<Option> Declare(std::vector<Option> others = {});
  // Whether the options select variables to load, and do not only pair names.
  bool HasSelection() const;
};

// Opens the files and resolves the selection. `form` replaces the plan's own.
absl::StatusOr<Mapping> ResolveOptions(const WarmStartOptions& options,
                                       const std::optional<std::string>& form, Console& console);

// Returns the notices other than errors and unused source variables.
absl::StatusOr<std::vector<Notice>> WarningsOf(const Mapping& mapping);

}  // namespace ckptscope::cli
