#include "core/model/optimizers/shared_word.h"

#include <array>
#include <cstdint>
#include <mutex>
#include <set>

namespace ckptscope {

SharedWord& SharedWord::operator=(std::string_view text) {
  static std::mutex mutex;
  static std::set<std::string, std::less<>> words;
  // Few words are in use at a time, so each thread seldom needs the lock.
  thread_local std::array<const std::string*, 16> recent{};
  if (text.empty()) return *this = SharedWord();
  const std::string*& known =
      recent[(text.size() + static_cast<uint8_t>(text.back())) % recent.size()];
  if (known == nullptr || *known != text) {
    const std::scoped_lock lock(mutex);
    known = &*words.emplace(text).first;
  }
  text_ = known;
  return *this;
}

}  // namespace ckptscope
