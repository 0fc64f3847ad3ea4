#include "core/warmstart/python_text.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"

namespace ckptscope {

std::string PythonString(std::string_view bytes) {
  const bool is_text = ValidUtf8(bytes) == bytes;
  std::u32string codes;
  for (const char byte : bytes) codes += static_cast<unsigned char>(byte);
  std::string literal = is_text ? "\"" : "b\"";
  for (const char32_t code : is_text ? CodePointsOf(bytes) : codes) {
    const auto number = static_cast<uint32_t>(code);
    if (code == '"' || code == '\\') literal += '\\';
    if (code >= 0x20 && code < 0x7F) {
      literal += static_cast<char>(code);
    } else if (code <= 0xFF) {
      literal += fmt::format("\\x{:02x}", number);
    } else {
      literal +=
          code <= 0xFFFF ? fmt::format("\\u{:04x}", number) : fmt::format("\\U{:08x}", number);
    }
  }
  return literal + '"';
}

std::string PythonList(std::span<const std::string> items) {
  return items.empty() ? "[]" : fmt::format("[\n    {},\n]", fmt::join(items, ",\n    "));
}

std::string PythonDict(std::span<const std::pair<std::string, std::string>> entries) {
  std::string text = entries.empty() ? "{" : "{\n";
  for (const auto& [key, value] : entries) text += fmt::format("    {}: {},\n", key, value);
  return text + '}';
}

std::string PythonStrings(std::span<const std::string> texts) {
  std::vector<std::string> items(texts.size());
  std::ranges::transform(texts, items.begin(), PythonString);
  return PythonList(items);
}

std::string ModuleHeading(const Mapping& mapping, std::string_view usage) {
  const int64_t loaded = std::ssize(mapping.LoadedItems());
  return fmt::format(
      "\"\"\"Warm starts {}; any others stay fresh. Written by ckptscope.\n\n{}\n\"\"\"\n",
      Counted(loaded, "variable"), usage);
}

}  // namespace ckptscope
