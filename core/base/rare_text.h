#pragma once

#include <memory>
#include <string>
#include <utility>

namespace ckptscope {

// A string that takes only one pointer while empty. Use it for fields that are empty for most of a
// checkpoint's many tensors.
class RareText {
 public:
  RareText() = default;
  RareText(const RareText& other) { *this = other.str(); }
  RareText(RareText&&) = default;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the text is copied first.
  RareText& operator=(const RareText& other) { return *this = other.str(); }
  RareText& operator=(RareText&&) = default;
  ~RareText() = default;

  RareText& operator=(std::string text) {
    text_ = text.empty() ? nullptr : std::make_unique<std::string>(std::move(text));
    return *this;
  }

  bool empty() const { return !text_; }
  const std::string& str() const {
    static const std::string kEmpty;
    return text_ ? *text_ : kEmpty;
  }

 private:
  std::unique_ptr<std::string> text_;
};

}  // namespace ckptscope
