#pragma once

#include <stop_token>
#include <thread>

#include "core/base/work.h"

namespace ckptscope::cli {

// While this object exists, SIGINT, SIGTERM and SIGHUP cancel the work instead of killing the
// program, so that half-written files are removed. A repeated signal kills the program at once.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  Work Stopping(const Work& work) const { return {stop_.get_token(), work.progress}; }

  // Re-raises the caught signal, if any, so that a calling shell stops its script too.
  static void DieIfInterrupted();

 private:
  std::stop_source stop_;
  JobScope job_{stop_.get_token()};
  std::jthread watcher_;
};

}  // namespace ckptscope::cli
