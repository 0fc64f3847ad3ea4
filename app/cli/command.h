#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "app/cli/console.h"
#include "core/base/status.h"

namespace ckptscope::cli {

enum class Exit : std::uint8_t { kDone = 0, kDoneWithProblems = 1, kFailed = 2 };

// An error makes the exit status kFailed.
using Outcome = absl::StatusOr<Exit>;

// A callback for an option whose order matters, called as the option is parsed. The option takes no
// value if its value_name is empty.
using InOrder = std::function<void(const std::string& value)>;

// An option is positional if its name has no dash. A std::string target makes the option required.
struct Option {
  std::string name;
  std::string value_name;
  std::string help;
  std::variant<bool*, int*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
               InOrder*>
      target;
  std::string group = "Options";
};

// Describes a command without the option parser's types, so that only one file compiles the
// parser's slow headers. `run` owns the variables that the options point to.
struct Command {
  std::string name;  // One word, or two.
  std::string summary;
  std::string details;
  std::vector<Option> options;
  std::function<Outcome(Console&)> run;
};

inline Option PathOption(std::string& path) {
  return {"PATH", "", "A checkpoint: any of its files, its prefix, its folder or a run's folder",
          &path};
}

inline Option PairOption(std::optional<std::string>& pair, const std::string& by_default) {
  return {"--pair", "HOW",
          "Pair variables by key, by name, or auto: by name unless Keras numbered it (" +
              by_default + ")",
          &pair};
}

inline Option JsonOption(bool& json) { return {"--json", "", "Print one JSON object", &json}; }

inline Option MatchOption(std::optional<std::string>& match) {
  return {"--match", "REGEX", "Only tensors whose key or variable name matches", &match};
}

inline Option SummariesOption(std::optional<std::string>& folder) {
  return {"--summaries", "DIR", "Use the current summaries that \"ckpt scan\" has written here",
          &folder};
}
inline Option TrainableOption(bool& trainable) {
  return {"--trainable", "", "Only variables recorded as trainable", &trainable};
}

// Parses `text`, the value given for `option`.
absl::StatusOr<double> ParseNonNegative(std::string_view option, const std::string& text);

Command LsCommand();
Command StatsCommand();
Command CatCommand();
Command RowsCommand();
Command CheckCommand();
Command ExportCommand();
Command DiffCommand();
Command DriftCommand();
Command MapCommand();
Command HistoryCommand();
Command ScanCommand();
Command SpectrumCommand();
Command ReportCommand();
Command EditCommand();
Command AverageCommand();
Command StateCommand();
Command WarmStartExplainCommand();
Command WarmStartExportCommand();
Command WarmStartAuditCommand();

}  // namespace ckptscope::cli
