#pragma once

#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace ckptscope {

// Many short strings in one buffer, with four bytes of overhead each. The total must be under 4
// GiB.
class TextList {
 public:
  size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }
  std::string_view operator[](size_t i) const {
    const size_t start = i == 0 ? 0 : ends_[i - 1];
    return std::string_view(bytes_).substr(start, ends_[i] - start);
  }
  std::string_view back() const { return (*this)[size() - 1]; }
  auto All() const {
    return std::views::iota(size_t{0}, size()) |
           std::views::transform([this](size_t i) { return (*this)[i]; });
  }
  // Returns the index of the first equal string, or size() if there is none.
  size_t Find(std::string_view text) const;

  bool HasByte(char byte) const { return bytes_.find(byte) != std::string::npos; }

  void Reserve(size_t count, size_t bytes);
  void Add(std::string_view text);
  void KeepFirst(size_t count);
  void ReplaceByte(char old_byte, char new_byte);

 private:
  friend TextList SplitLines(std::string bytes);

  std::string bytes_;
  std::vector<uint32_t> ends_;
};

// Splits as TensorFlow does: a line ends at \n, and one \r before the \n is dropped.
TextList SplitLines(std::string bytes);

}  // namespace ckptscope
