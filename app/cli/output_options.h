#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/cli/command.h"
#include "core/output/writer.h"

namespace ckptscope::cli {

// The options of every command that writes a checkpoint.
struct OutputOptions {
  bool force = false;
  std::optional<std::string> format;
  std::optional<std::string> shard_size;

  std::vector<Option> Declare();
  absl::StatusOr<Destination> DestinationAt(const std::string& path) const;
};

}  // namespace ckptscope::cli
