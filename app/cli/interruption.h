#pragma once

#include <stop_token>
#include <thread>

#include "core/base/work.h"

namespace ckptscope::cli {

// While it lives, Ctrl+C and a request to end stop the work rather than the program, so that
// half-written files are removed. A second one ends the program at once.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  Work Stopping(const Work& work) const { return {stop_.get_token(), work.progress}; }

  // By the signal that was caught, which is how a shell knows to end its script too.
  static void DieIfInterrupted();

 private:
  std::stop_source stop_;
  std::jthread watcher_;
};

}  // namespace ckptscope::cli
