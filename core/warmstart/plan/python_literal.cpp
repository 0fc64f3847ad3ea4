#include "core/warmstart/plan/python_literal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

using Kind = Literal::Kind;

struct Quotes {
  std::string_view opening;
  std::string_view closing;
  bool is_raw = false;
};

// Also accepts curly quotes, which chat programs and word processors substitute.
std::optional<Quotes> QuotesAt(std::string_view text) {
  constexpr auto kPairs = std::to_array<Quotes>(
      {{R"(""")", R"(""")"}, {"'''", "'''"}, {"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}});
  const size_t prefix = std::min(text.substr(0, 2).find_first_not_of("rRbBuU"), size_t{2});
  for (const Quotes& quotes : kPairs) {
    if (prefix > text.size() || !text.substr(prefix).starts_with(quotes.opening)) continue;
    return Quotes{text.substr(0, prefix + quotes.opening.size()), quotes.closing,
                  text.substr(0, prefix).find_first_of("rR") < prefix};
  }
  return std::nullopt;
}

// NOLINTBEGIN(misc-no-recursion): kDeepest bounds it.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  absl::StatusOr<std::vector<Literal>> Parse() && {
    std::vector<Literal> statements;
    for (SkipBlanks(); at_ < text_.size() && error_.ok(); SkipBlanks()) {
      if (Rest().starts_with("import ") || Rest().starts_with("from ")) {
        SkipLine();
        continue;
      }
      statements.push_back(ReadLabelled());
      if (!Take(",")) Take(";");
    }
    CKPT_RETURN_IF_ERROR(error_);
    return statements;
  }

 private:
  static constexpr int kDeepest = 32;

  Literal ReadLabelled() {
    Literal first = ReadValue();
    if (!Take("=") && !Take(":")) return first;
    if (first.kind != Kind::kName && first.kind != Kind::kString)
      Fail(first.position, "expected a name or a string here");
    Literal value = ReadValue();
    value.label = std::move(first.text);
    return value;
  }

  Literal ReadValue() {
    Literal value = ReadOperand();
    while (error_.ok() && (Take("+") || Take("%") || Take("/") || Take("*") || Take("."))) {
      ReadOperand();
      value.kind = Kind::kComputed;
    }
    return value;
  }

  Literal ReadOperand() {
    SkipBlanks();
    Literal value{.position = at_};
    if (QuotesAt(Rest())) {
      value.kind = Kind::kString;
      do {
        ReadString(value);
        SkipBlanks();
      } while (depth_ > 0 && error_.ok() && QuotesAt(Rest()));
    } else if (Take("[")) {
      ReadItems(Kind::kList, "]", value);
    } else if (Take("{")) {
      ReadItems(Kind::kDict, "}", value);
    } else if (Take("(")) {
      const bool has_comma = ReadItems(Kind::kTuple, ")", value);
      if (value.items.size() == 1 && !has_comma) return std::move(value.items.front());
    } else {
      ReadWord(value);
    }
    return value;
  }

  void ReadWord(Literal& value) {
    const auto is_in_word = [](char c) {
      return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-';
    };
    const std::string_view rest = Rest();
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_in_word));
    if (word.empty()) {
      Fail(at_, rest.empty() ? "the text ends where a value is expected" : "expected a value here");
      return;
    }
    at_ += word.size();
    const bool is_number = absl::ascii_isdigit(word[0]) || word[0] == '-';
    value.kind = is_number ? Kind::kNumber : Kind::kName;
    value.text = is_number ? word : word.substr(word.rfind('.') + 1);
    if (Rest().starts_with('(') && Take("(")) ReadItems(Kind::kCall, ")", value);
  }

  // Returns whether a comma followed the last item.
  bool ReadItems(Kind kind, std::string_view closing, Literal& value) {
    value.kind = kind;
    if (++depth_ > kDeepest) Fail(at_, "the brackets are nested too deeply");
    bool has_comma = true;
    while (error_.ok() && !Take(closing)) {
      if (at_ == text_.size()) Fail(value.position, "this bracket is never closed");
      if (!has_comma) Fail(at_, fmt::format("expected a comma or {} here", closing));
      if (error_.ok()) value.items.push_back(ReadLabelled());
      has_comma = Take(",");
    }
    --depth_;
    return has_comma;
  }

  void ReadString(Literal& value) {
    const size_t start = at_;
    const Quotes quotes = QuotesAt(Rest()).value();
    at_ += quotes.opening.size();
    while (!Rest().starts_with(quotes.closing)) {
      if (at_ >= text_.size() || (text_[at_] == '\n' && quotes.closing.size() == 1)) {
        Fail(start, "this string is never closed");
        return;
      }
      const size_t origin = at_;
      if (text_[at_] != '\\' || at_ + 1 == text_.size()) {
        value.text += text_[at_++];
      } else if (quotes.is_raw || !ReadEscape(value.text)) {
        value.text += text_.substr(at_, 2);
        at_ += 2;
      }
      value.origins.resize(value.text.size(), origin);
    }
    at_ += quotes.closing.size();
  }

  // Returns false for an escape that Python leaves unchanged, such as \d.
  bool ReadEscape(std::string& out) {
    constexpr std::string_view kLetters = "\\'\"/abfnrtv";
    constexpr std::string_view kMeanings = "\\'\"/\a\b\f\n\r\t\v";
    const char letter = text_[at_ + 1];
    if (const size_t known = kLetters.find(letter);
        known != std::string_view::npos || letter == '\n') {
      if (letter != '\n') out += kMeanings[known];
      at_ += 2;
      return true;
    }
    std::optional<uint32_t> code = TakeCode();
    if (!code) return false;
    // JSON writes a character beyond 16 bits as a surrogate pair.
    if ((*code & 0xFFFFFC00) == 0xD800 && Rest().starts_with("\\u"))
      code = 0x10000 + ((*code & 0x3FF) << 10) + (TakeCode().value_or(0) & 0x3FF);
    AppendUtf8(std::min<uint32_t>(*code, 0x10FFFF), out);
    return true;
  }

  std::optional<uint32_t> TakeCode() {
    const size_t form = std::string_view("xuU").find(text_[at_ + 1]);
    const bool is_octal = form == std::string_view::npos;
    const std::string_view digits =
        is_octal ? text_.substr(at_ + 1, 3) : text_.substr(at_ + 2, 2 << form);
    uint32_t code = 0;
    const auto [end, error] =
        std::from_chars(digits.begin(), digits.end(), code, is_octal ? 8 : 16);
    if (error != std::errc()) return std::nullopt;
    at_ = end - text_.begin();
    return code;
  }

  void SkipLine() { at_ = std::min(text_.find('\n', at_), text_.size()); }

  void SkipBlanks() {
    while (at_ < text_.size()) {
      if (text_[at_] == '#' || Rest().starts_with("//") || Rest().starts_with("```")) {
        SkipLine();
      } else if (Rest().starts_with("\\\n") || Rest().starts_with("\u00A0")) {
        at_ += 2;
      } else if (absl::ascii_isspace(text_[at_])) {
        ++at_;
      } else {
        break;
      }
    }
  }

  bool Take(std::string_view mark) {
    SkipBlanks();
    const bool is_next = Rest().starts_with(mark);
    if (is_next) at_ += mark.size();
    return is_next;
  }

  std::string_view Rest() const { return text_.substr(std::min(at_, text_.size())); }

  void Fail(size_t position, std::string_view why) {
    const auto line = 1 + std::ranges::count(text_.substr(0, position), '\n');
    error_.Update(ErrorAt(position, fmt::format("line {}: {}", line, why)));
  }

  std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
  absl::Status error_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

absl::StatusOr<std::vector<Literal>> ParseLiterals(std::string_view text) {
  return Parser(text).Parse();
}

bool StartsWithString(std::string_view text) { return QuotesAt(text).has_value(); }

}  // namespace ckptscope
