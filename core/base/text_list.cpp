#include "core/base/text_list.h"

#include <algorithm>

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

TextList SplitLines(std::string_view bytes) {
  TextList lines;
  lines.Reserve(std::ranges::count(bytes, '\n') + 1, bytes.size());
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    lines.Add(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
  }
  return lines;
}

}  // namespace ckptscope
