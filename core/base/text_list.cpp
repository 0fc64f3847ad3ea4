#include "core/base/text_list.h"

#include <algorithm>
#include <cstring>

#include "core/base/large_arrays.h"

namespace ckptscope {

size_t TextList::Find(std::string_view text) const {
  size_t i = 0;
  while (i < size() && (*this)[i] != text) ++i;
  return i;
}

void TextList::Reserve(size_t count, size_t bytes) {
  ReserveLarge(ends_, count);
  ReserveLarge(bytes_, bytes);
}

void TextList::Add(std::string_view text) {
  bytes_ += text;
  ends_.push_back(static_cast<uint32_t>(bytes_.size()));
}

void TextList::KeepFirst(size_t count) {
  ends_.resize(std::min(count, size()));
  bytes_.resize(empty() ? 0 : ends_.back());
}

void TextList::ReplaceByte(char old_byte, char new_byte) {
  std::ranges::replace(bytes_, old_byte, new_byte);
}

TextList SplitLines(std::string bytes) {
  TextList lines;
  ReserveLarge(lines.ends_, std::ranges::count(bytes, '\n') + 1);
  size_t kept = 0;
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    const size_t length = line.size() - (line.ends_with('\r') ? 1 : 0);
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    std::memmove(&bytes[kept], line.data(), length);
    lines.ends_.push_back(static_cast<uint32_t>(kept += length));
  }
  bytes.resize(kept);
  lines.bytes_ = std::move(bytes);
  return lines;
}

}  // namespace ckptscope
