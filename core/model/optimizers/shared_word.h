#pragma once

#include <string>

namespace ckptscope {

// A word that very many tensors repeat, such as "Adam". It takes one pointer, and its text is kept
// until the program ends.
class SharedWord {
 public:
  SharedWord() = default;
  explicit SharedWord(std::string_view text) { *this = text; }
  // Thread-safe.
  SharedWord& operator=(std::string_view text);

  const std::string& str() const { return *text_; }
  bool empty() const { return text_->empty(); }
  operator std::string_view() const { return *text_; }  // NOLINT(*-explicit-*): as std::string's.

  bool operator==(const SharedWord&) const = default;
  bool operator==(std::string_view text) const { return *text_ == text; }

 private:
  static inline const std::string kEmpty;

  const std::string* text_ = &kEmpty;
};

}  // namespace ckptscope
