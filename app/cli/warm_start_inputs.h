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
  bool with_optimizer = false;
  bool with_step = false;
  bool only_fitting = false;
  int steps_to_live = 0;
  bool json = false;

  // Followed by `others`.
  std::vector<Option> Declare(std::vector<Option> others = {});
  // Whether they say what is to load, beyond pairing names.
  bool HasSelection() const;
};

// Opens the files and resolves the selection. `form` replaces the plan's own.
absl::StatusOr<Mapping> ResolveOptions(const WarmStartOptions& options, std::optional<Form> form,
                                       Console& console);

// Those that are not errors.
absl::StatusOr<std::vector<Notice>> WarningsOf(const Mapping& mapping);

}  // namespace ckptscope::cli
