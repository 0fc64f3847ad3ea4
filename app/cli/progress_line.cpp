#include "app/cli/progress_line.h"

#include <chrono>
#include <condition_variable>

#include <fmt/format.h>

namespace ckptscope::cli {

ProgressLine::ProgressLine(Console& console, std::string verb) : stop_(console.stop()) {
  if (!console.is_err_terminal()) return;
  painter_ = std::jthread([this, &console, verb = std::move(verb)](const std::stop_token& stop) {
    Show(stop, console, verb);
  });
}

void ProgressLine::Show(const std::stop_token& stop, Console& console,
                        const std::string& verb) const {
  constexpr std::chrono::milliseconds kInterval(250);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  bool is_shown = false;
  while (!stopped.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
    console.PrintAside(fmt::format("\r{} {:3.0f}%", verb, 100 * progress_.Fraction()));
    is_shown = true;
  }
  if (is_shown) console.PrintAside("\r\x1B[K");
}

}  // namespace ckptscope::cli
