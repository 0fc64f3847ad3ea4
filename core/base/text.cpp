#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <cstring>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/base/numbers.h"

namespace ckptscope {
namespace {

struct Character {
  char32_t code = 0;
  size_t size = 1;
  bool valid = false;
};

Character FirstCharacter(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80) return {.code = lead, .valid = true};
  const Character invalid{.code = lead};
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > bytes.size()) return invalid;
  char32_t code = lead & (0x7FU >> size);
  for (const char next : bytes.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return invalid;
    code = (code << 6) | (next & 0x3F);
  }
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kSmallest[size] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
    return invalid;
  return {.code = code, .size = size, .valid = true};
}

bool IsControl(char32_t c) { return c < 0x20 || (c >= 0x7F && c < 0xA0); }

// Characters that take no room of their own, but break lines or reorder their neighbours.
bool IsInvisible(char32_t c) {
  return c == 0x061C || c == 0x200B || c == 0x200E || c == 0x200F || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xFEFF;
}

std::string EscapeOf(const Character& character) {
  if (character.code == '\n') return "\\n";
  if (character.code == '\r') return "\\r";
  if (character.code == '\t') return "\\t";
  const auto code = static_cast<uint32_t>(character.code);
  return character.size == 1 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
}

std::string EscapeWhere(std::string_view bytes, auto needs_escape) {
  const auto is_plain = [](char c) { return c >= 0x20 && c < 0x7F; };
  if (std::ranges::all_of(bytes, is_plain)) return std::string(bytes);
  std::string out;
  while (!bytes.empty()) {
    const Character character = FirstCharacter(bytes);
    if (!character.valid || needs_escape(character.code)) {
      out += EscapeOf(character);
    } else {
      out += bytes.substr(0, character.size);
    }
    bytes.remove_prefix(character.size);
  }
  return out;
}

std::string FromUtf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) -> char32_t {
    const auto first = static_cast<uint8_t>(bytes[at]);
    const auto second = static_cast<uint8_t>(bytes[at + 1]);
    return big_endian ? (first << 8) | second : (second << 8) | first;
  };
  std::string out;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xFC00) == 0xD800 && at + 3 < bytes.size() && (unit(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    AppendUtf8(code, out);
  }
  return out;
}

// Takes the digits at the front of `text` and returns them without leading zeros.
std::string_view TakeNumber(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

int SortRank(char c) { return c == '/' ? -1 : static_cast<uint8_t>(absl::ascii_tolower(c)); }

std::strong_ordering CompareNaturally(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (absl::ascii_isdigit(a[0]) && absl::ascii_isdigit(b[0])) {
      const std::string_view x = TakeNumber(a);
      const std::string_view y = TakeNumber(b);
      if (x != y) return x.size() != y.size() ? x.size() <=> y.size() : x <=> y;
      continue;
    }
    if (SortRank(a[0]) != SortRank(b[0])) return SortRank(a[0]) <=> SortRank(b[0]);
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a.size() <=> b.size();
}

}  // namespace

std::string Printable(std::string_view bytes) {
  return EscapeWhere(bytes, [](char32_t c) { return IsControl(c) || IsInvisible(c); });
}

std::string Quoted(std::string_view bytes) {
  constexpr size_t kLongest = 300;
  return fmt::format("\"{}{}\"", Printable(bytes.substr(0, kLongest)),
                     bytes.size() > kLongest ? "…" : "");
}

std::string ValidUtf8(std::string_view bytes) {
  return EscapeWhere(bytes, [](char32_t) { return false; });
}

std::u32string CodePointsOf(std::string_view bytes) {
  std::u32string codes;
  while (!bytes.empty()) {
    const Character character = FirstCharacter(bytes);
    codes += character.code;
    bytes.remove_prefix(character.size);
  }
  return codes;
}

void AppendUtf8(char32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  int tail = 1;
  if (code >= 0x800) ++tail;
  if (code >= 0x10000) ++tail;
  out += static_cast<char>((0xFF80 >> tail) | (code >> (6 * tail)));
  while (tail-- > 0) out += static_cast<char>(0x80 | ((code >> (6 * tail)) & 0x3F));
}

std::string JsonQuoted(std::string_view bytes) {
  std::string json = "\"";
  const std::string text = ValidUtf8(bytes);
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    // JSON allows DEL and U+0080 to U+009F as they are, but a terminal would obey them.
    const bool is_high_control = byte == 0xC2 && static_cast<unsigned char>(text[at + 1]) < 0xA0;
    if (is_high_control) byte = static_cast<unsigned char>(text[++at]);
    if (is_high_control || byte < 0x20 || byte == 0x7F) {
      json += fmt::format("\\u{:04x}", byte);
      continue;
    }
    if (byte == '"' || byte == '\\') json += '\\';
    json += text[at];
  }
  return json + '"';
}

std::string CsvText(std::string_view bytes) {
  const std::string text = ValidUtf8(bytes);
  const size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_formula = first != std::string::npos &&
                          std::string_view("=+-@'").find(text[first]) != std::string_view::npos;
  return fmt::format("\"{}{}\"", is_formula ? "'" : "",
                     absl::StrReplaceAll(text, {{"\"", "\"\""}}));
}

bool IsText(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto [code, size, valid] = FirstCharacter(bytes);
    if (!valid || (code < 0x20 && code != '\n' && code != '\r' && code != '\t')) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

int DisplayWidth(std::string_view text) {
  int width = 0;
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    const bool combines = character.code >= 0x300 && character.code < 0x370;
    // fmt knows the wide scripts, and pads by them.
    const size_t padding =
        character.size == 1
            ? 1
            : fmt::formatted_size("{:2}", text.substr(0, character.size)) - character.size;
    if (!combines) width += 2 - static_cast<int>(padding);
    text.remove_prefix(character.size);
  }
  return width;
}

std::string DecodeTextFile(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    return FromUtf16(bytes.substr(2), bytes[0] == '\xFE');
  return std::string(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::string NormalizeTextFile(std::string_view bytes) {
  return absl::StrReplaceAll(DecodeTextFile(bytes), {{"\r\n", "\n"}, {"\r", "\n"}});
}

bool NaturalLess(std::string_view a, std::string_view b) {
  // Names share long prefixes; skip them, but not into a number.
  size_t shared = 0;
  const size_t shorter = std::min(a.size(), b.size());
  while (shared + 8 <= shorter && std::memcmp(&a[shared], &b[shared], 8) == 0) shared += 8;
  while (shared < shorter && a[shared] == b[shared]) ++shared;
  while (shared > 0 && absl::ascii_isdigit(a[shared - 1])) --shared;
  const std::strong_ordering order = CompareNaturally(a.substr(shared), b.substr(shared));
  return std::is_neq(order) ? std::is_lt(order) : a < b;
}

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string ListNames(size_t count, absl::FunctionRef<std::string(size_t)> name_at) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> names(std::min(count, kMostNamed));
  for (size_t i = 0; i < names.size(); ++i) names[i] = name_at(i);
  if (count > kMostNamed)
    names.push_back(FormatCount(static_cast<int64_t>(count - kMostNamed)) + " more");
  return JoinWords(names, "and");
}

std::string JoinWords(std::span<const std::string> words, std::string_view conjunction) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return fmt::format("{} {} {}", fmt::join(words.first(words.size() - 1), ", "), conjunction,
                     words.back());
}

std::string_view Trimmed(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

std::optional<std::pair<std::string, std::string>> SplitAtEquals(std::string_view text) {
  std::string name;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '=') return std::pair(name, std::string(text.substr(at + 1)));
    if (text.substr(at, 2) == "\\=") ++at;
    name += text[at];
  }
  return std::nullopt;
}

bool MoveToNextEquals(std::string& name, std::string& value) {
  const size_t mark = value.find('=');
  if (mark == std::string::npos) return false;
  name += '=' + value.substr(0, mark);
  value.erase(0, mark + 1);
  return true;
}

}  // namespace ckptscope
