#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <compare>
#include <cstring>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include "core/base/numbers.h"

namespace ckptscope {
namespace {

struct Character {
  char32_t code = 0;
  size_t size = 1;
  bool valid = false;
};

// An invalid byte is returned as one character with that byte's value.
Character FirstCharacter(std::string_view bytes) {
  const auto* units = reinterpret_cast<const uint8_t*>(bytes.data());
  int32_t size = 0;
  UChar32 code = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): within the macro.
  U8_NEXT(units, size, static_cast<int32_t>(std::min<size_t>(bytes.size(), U8_MAX_LENGTH)), code);
  if (code < 0) return {.code = units[0]};
  return {.code = static_cast<char32_t>(code), .size = static_cast<size_t>(size), .valid = true};
}

// Besides controls, these break lines, reorder their neighbours or hide between them.
bool IsUnsafeToShow(char32_t code) {
  constexpr char32_t kZeroWidthSpace = 0x200B;
  constexpr char32_t kByteOrderMark = 0xFEFF;
  if (code >= ' ' && code <= '~') return false;  // A fast path for ASCII.
  const auto character = static_cast<UChar32>(code);
  return (U_GET_GC_MASK(character) & (U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK)) != 0 ||
         u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) != 0 || code == kZeroWidthSpace ||
         code == kByteOrderMark;
}

int ColumnsOf(char32_t code) {
  if (code < 0x300) return 1;
  const auto character = static_cast<UChar32>(code);
  if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  const int32_t width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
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

std::string Printable(std::string_view bytes) { return EscapeWhere(bytes, IsUnsafeToShow); }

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
  std::array<uint8_t, U8_MAX_LENGTH> units{};
  size_t size = 0;
  U8_APPEND_UNSAFE(units, size, code);
  out.append(units.begin(), units.begin() + size);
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
    width += ColumnsOf(character.code);
    text.remove_prefix(character.size);
  }
  return width;
}

std::string DecodeTextFile(std::string bytes) {
  UErrorCode error = U_ZERO_ERROR;
  int32_t mark = 0;
  const auto size = static_cast<int32_t>(std::min<size_t>(bytes.size(), INT32_MAX));
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &error);
  // The marks of UTF-7 and other rare encodings could begin an ordinary token.
  const std::string_view name = encoding != nullptr ? encoding : "";
  if (!name.starts_with("UTF-16") && !name.starts_with("UTF-32")) {
    bytes.erase(0, name == "UTF-8" ? mark : 0);
    return bytes;
  }
  std::string text;
  return icu::UnicodeString(bytes.data() + mark, size - mark, encoding).toUTF8String(text);
}

std::string NormalizeTextFile(std::string bytes) {
  std::string text = DecodeTextFile(std::move(bytes));
  // This works in place, since a label file can take a large share of the memory.
  size_t kept = std::min(text.find('\r'), text.size());
  for (size_t i = kept; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

std::string FoldCase(std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  std::string folded;
  icu::StringByteSink<std::string> sink(&folded);
  icu::Normalizer2::getNFKCCasefoldInstance(error)->normalizeUTF8(
      0, {text.data(), static_cast<int32_t>(text.size())}, sink, nullptr, error);
  return folded;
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
