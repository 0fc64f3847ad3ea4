#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include <pthread.h>

namespace ckptscope {

// The process's one T. Threads do not survive a fork, so a child leaves its parent's T untouched
// and makes its own.
template <typename T>
T& PerProcess() {
  struct Slot {
    std::once_flag once;
    std::unique_ptr<T> value;
  };
  static auto slot = std::make_unique<Slot>();
  [[maybe_unused]] static const int kRegistered = pthread_atfork(nullptr, nullptr, [] {
    static_cast<void>(std::exchange(slot, std::make_unique<Slot>()).release());
  });
  std::call_once(slot->once, [] { slot->value = std::make_unique<T>(); });
  return *slot->value;
}

}  // namespace ckptscope
