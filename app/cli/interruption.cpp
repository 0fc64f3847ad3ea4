#include "app/cli/interruption.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>

namespace ckptscope::cli {
namespace {

using Handler = void (*)(int);

std::atomic<int> caught = 0;

void Catch(int signal) {
  caught = signal;
  std::signal(signal, SIG_DFL);
}

// A signal that is already ignored, as under nohup, stays ignored.
void SetTerminationHandler(Handler handler) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

Interruption::Interruption() {
  SetTerminationHandler(Catch);

  // request_stop takes locks, which a signal handler must not do, so a thread calls it.
  watcher_ = std::jthread([this](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleep;
    while (!done.stop_requested() && caught == 0)
      sleep.wait_for(lock, done, std::chrono::milliseconds(20), [] { return false; });
    if (caught != 0) stop_.request_stop();
  });
}

Interruption::~Interruption() { SetTerminationHandler(SIG_DFL); }

void Interruption::DieIfInterrupted() {
  if (caught != 0) std::raise(caught);
}

}  // namespace ckptscope::cli
