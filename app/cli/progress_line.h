#pragma once

#include <string>
#include <thread>

#include "app/cli/console.h"
#include "core/base/work.h"

namespace ckptscope::cli {

// Shows a percentage on the terminal while this object exists. Nothing appears for quick work.
// Nothing else may write to stderr in the meantime.
class ProgressLine {
 public:
  ProgressLine(Console& console, std::string verb);

  Work work() { return {stop_, &progress_}; }

 private:
  void Show(const std::stop_token& stop, Console& console, const std::string& verb) const;

  std::stop_token stop_;
  Progress progress_;
  std::jthread painter_;
};

}  // namespace ckptscope::cli
