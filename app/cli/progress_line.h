#pragma once

#include <string>
#include <thread>

#include "app/cli/console.h"
#include "core/base/work.h"

namespace ckptscope::cli {

// While it lives, shows on a terminal how far some work has come. Quick work shows nothing. Nothing
// else may be written to stderr meanwhile.
class ProgressLine {
 public:
  ProgressLine(Console& console, std::string verb);

  Work work() { return {.progress = &progress_}; }

 private:
  void Show(const std::stop_token& stop, Console& console, const std::string& verb) const;

  Progress progress_;
  std::jthread painter_;
};

}  // namespace ckptscope::cli
