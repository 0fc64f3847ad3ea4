#include "core/base/patterns/python_regex.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kOctalDigits = "01234567";

bool IsIn(char letter, std::string_view set) { return set.find(letter) != std::string_view::npos; }

std::string CodeEscape(uint32_t code) { return fmt::format("\\x{{{:x}}}", code); }

// The number of characters that a subpattern matches; nullopt if the number varies.
using Width = std::optional<int64_t>;

Width Sum(Width a, Width b) {
  return a && b ? Width(std::min<int64_t>(*a + *b, INT32_MAX)) : Width();
}

struct Group {
  enum class Kind : std::uint8_t { kPlain, kLookahead, kLookbehind };

  size_t position = 0;
  Kind kind = Kind::kPlain;
  int number = 0;  // The capture number; 0 if the group does not capture.
  bool is_verbose = false;
  std::vector<Width> branch_widths;
  Width width = 0;       // The width of the current branch, without its last atom.
  Width last_width = 0;  // The width of the last atom.
};

class Translator {
 public:
  explicit Translator(std::string_view expression) : expression_(expression) {}

  absl::StatusOr<PythonRegex> Translate() && {
    while (at_ < expression_.size() && error_.ok()) ReadItem();
    if (groups_.size() > 1) Fail(groups_.back().position, "this parenthesis is never closed");
    CKPT_RETURN_IF_ERROR(error_);
    return std::move(result_);
  }

 private:
  enum class Last : std::uint8_t { kNothing, kAtom, kRepeat };

  void ReadItem() {
    start_ = at_;
    const char next = expression_[at_++];
    if (groups_.back().is_verbose && (absl::ascii_isspace(next) || next == '#')) {
      if (next == '#') at_ = std::min(expression_.find('\n', at_), expression_.size());
    } else if (next == '(') {
      OpenGroup();
    } else if (next == ')') {
      CloseGroup();
    } else if (next == '|') {
      NextBranch();
    } else if (next == '[') {
      ReadClass();
    } else if (next == '\\') {
      ReadEscape();
    } else if (IsIn(next, "*+?")) {
      Repeat({&next, 1}, std::nullopt);
    } else if (next == '{') {
      ReadBraces();
    } else if (IsIn(next, "^$")) {
      AddAnchor({&next, 1});
    } else {
      AddAtom(RestOfCharacter(), 1);
    }
  }

  void OpenGroup() {
    Group group{.position = start_, .is_verbose = groups_.back().is_verbose};
    if (!Take("?")) {
      group.number = ++group_count_;
    } else if (Take("=") || Take("!")) {
      group.kind = Group::Kind::kLookahead;
    } else if (Take("<=") || Take("<!")) {
      group.kind = Group::Kind::kLookbehind;
    } else if (Take(">")) {
      result_.caveat = "atomic groups need Python 3.11";
    } else if (Take("P<")) {
      group.number = ++group_count_;
      if (!numbers_.try_emplace(TakeUntil('>'), group.number).second)
        Fail(start_, "another group has this name");
    } else if (Take("(")) {
      TakeUntil(')');
    } else if (!Take(":")) {
      ReadExtension(group);
      return;
    }
    Push(group, Taken());
  }

  // Reads a comment, named reference or flags, which all start with "(?" but need not open a group.
  void ReadExtension(Group& group) {
    if (Take("#")) {
      TakeUntil(')');
      return;
    }
    if (Take("P=")) {
      const auto named = numbers_.find(TakeUntil(')'));
      AddReference(named != numbers_.end() ? named->second : 0);
      return;
    }
    const std::string_view on = TakeWhile("aimsux");
    const std::string_view off = Take("-") ? TakeWhile("imsx") : "";
    const auto shared = [](std::string_view flags) {
      std::string kept(flags);
      std::erase_if(kept, [](char flag) { return IsIn(flag, "aux"); });
      return kept;
    };
    group.is_verbose = (group.is_verbose || IsIn('x', on)) && !IsIn('x', off);
    if (Take(":")) {
      Push(group, fmt::format("(?{}-{}:", shared(on), shared(off)));
    } else if (!on.empty() && off.empty() && Take(")")) {
      if (!Output().empty() || result_.branches.size() > 1)
        result_.caveat =
            "flags after the start apply to the whole pattern in Python 3.7, and fail in 3.11";
      result_.flags += fmt::format("(?{})", shared(on));
      result_.is_ascii |= IsIn('a', on);
      groups_.back().is_verbose = group.is_verbose;
    } else {
      Fail(start_, Take("<") ? "Python writes a named group as (?P<name>...)"
                             : "Python has no such kind of group");
    }
  }

  void Push(const Group& group, std::string_view opening) {
    Output() += opening;
    groups_.push_back(group);
    last_ = Last::kNothing;
  }

  void CloseGroup() {
    if (groups_.size() == 1) {
      Fail(start_, "this parenthesis closes nothing");
      return;
    }
    const Group group = std::move(groups_.back());
    groups_.pop_back();
    Width width = Sum(group.width, group.last_width);
    if (!std::ranges::all_of(group.branch_widths, [&](Width other) { return other == width; }))
      width.reset();
    if (group.kind == Group::Kind::kLookbehind && !width)
      Fail(group.position, "in Python, a look-behind must have a fixed length");
    if (group.number > 0) closed_widths_[group.number] = width;
    AddAtom(")", group.kind == Group::Kind::kPlain ? width : 0);
  }

  void NextBranch() {
    Group& group = groups_.back();
    group.branch_widths.push_back(Sum(group.width, group.last_width));
    group.width = group.last_width = 0;
    last_ = Last::kNothing;
    if (groups_.size() == 1) {
      result_.branches.emplace_back();
    } else {
      Output() += '|';
    }
  }

  void ReadClass() {
    const size_t opening = start_;
    std::string text = Take("^") ? "[^" : "[";
    for (bool is_first = true; error_.ok() && (is_first || !Take("]")); is_first = false) {
      if (at_ == expression_.size()) {
        Fail(opening, "this bracket is never closed");
        return;
      }
      start_ = at_;
      const char next = expression_[at_++];
      // Escape these characters, so that they cannot form POSIX classes, which Python lacks.
      if (IsIn(next, "[]:.=")) text += '\\';
      text += next == '\\' ? CharacterEscape() : std::string(RestOfCharacter());
    }
    AddAtom(text + ']', 1);
  }

  void ReadEscape() {
    const std::string_view digits = expression_.substr(at_, 3);
    const bool is_octal =
        digits.starts_with('0') ||
        (digits.size() == 3 && digits.find_first_not_of(kOctalDigits) == std::string_view::npos);
    if (Take("Z")) {
      AddAnchor("\\z");
    } else if (Take("A") || Take("b") || Take("B")) {
      AddAnchor(Taken());
    } else if (!is_octal && !digits.empty() && IsIn(digits[0], kDigits)) {
      AddReference(static_cast<int>(NumberOf(TakeWhile(kDigits, 2), 10)));
    } else {
      AddAtom(CharacterEscape(), 1);
    }
  }

  // Reads an escape that stands for one character. The backslash is already consumed.
  std::string CharacterEscape() {
    if (at_ == expression_.size()) {
      Fail(start_, "the pattern ends in a backslash");
      return {};
    }
    if (IsIn(expression_[at_], kOctalDigits))
      return CodeEscape(NumberOf(TakeWhile(kOctalDigits, 3), 8));
    const char letter = expression_[at_++];
    for (const auto& [mark, length] : {std::pair('x', 2U), {'u', 4U}, {'U', 8U}}) {
      if (letter != mark) continue;
      const std::string_view digits = TakeWhile("0123456789abcdefABCDEF", length);
      if (digits.size() < length)
        Fail(start_, fmt::format("\\{} takes {} hexadecimal digits", mark, length));
      return CodeEscape(NumberOf(digits, 16));
    }
    if (letter == 'v') return CodeEscape('\v');
    if (absl::ascii_isalnum(letter) && !IsIn(letter, "abdDfnrsStwW"))
      Fail(start_, fmt::format("Python has no escape \\{}", letter));
    return std::string(RestOfCharacter());
  }

  void ReadBraces() {
    const std::string_view least = TakeWhile(kDigits);
    const bool has_comma = Take(",");
    const std::string_view most = has_comma ? TakeWhile(kDigits) : least;
    if ((least.empty() && !has_comma) || !Take("}")) {
      at_ = start_ + 1;
      AddAtom("\\{", 1);
      return;
    }
    Repeat(fmt::format("{{{},{}}}", least.empty() ? "0" : least, most),
           !most.empty() && least == most ? Width(NumberOf(least, 10)) : Width());
  }

  void Repeat(std::string_view quantifier, Width times) {
    if (last_ == Last::kNothing) Fail(start_, "there is nothing here to repeat");
    if (last_ == Last::kRepeat) Fail(start_, "a quantifier cannot follow another quantifier");
    Output() += quantifier;
    if (Take("?")) {
      Output() += '?';
    } else if (Take("+")) {
      Output() += '+';
      result_.caveat = "possessive repeats need Python 3.11";
    }
    Width& width = groups_.back().last_width;
    width = width && times ? Sum(0, *width * *times) : Width();
    last_ = Last::kRepeat;
  }

  void AddReference(int number) {
    const auto closed = closed_widths_.find(number);
    if (closed == closed_widths_.end()) {
      Fail(start_, "this refers to a group that is undefined or still open");
    } else {
      AddAtom(fmt::format("\\g{{{}}}", number), closed->second);
    }
  }

  void AddAtom(std::string_view text, Width width) {
    Group& group = groups_.back();
    group.width = Sum(group.width, std::exchange(group.last_width, width));
    Output() += text;
    last_ = Last::kAtom;
  }

  void AddAnchor(std::string_view text) {
    AddAtom(text, 0);
    last_ = Last::kNothing;
  }

  bool Take(std::string_view text) {
    const bool is_next = expression_.substr(at_).starts_with(text);
    if (is_next) at_ += text.size();
    return is_next;
  }

  std::string_view TakeWhile(std::string_view set, size_t most = SIZE_MAX) {
    const std::string_view rest = expression_.substr(at_, most);
    const std::string_view taken = rest.substr(0, rest.find_first_not_of(set));
    at_ += taken.size();
    return taken;
  }

  std::string_view TakeUntil(char end) {
    const std::string_view rest = expression_.substr(at_);
    const std::string_view taken = rest.substr(0, rest.find(end));
    if (taken.size() == rest.size()) Fail(start_, fmt::format("this has no closing {}", end));
    at_ += std::min(taken.size() + 1, rest.size());
    return taken;
  }

  std::string_view RestOfCharacter() {
    while (at_ < expression_.size() && (expression_[at_] & 0xC0) == 0x80) ++at_;
    return Taken();
  }

  std::string_view Taken() const { return expression_.substr(start_, at_ - start_); }
  std::string& Output() { return result_.branches.back(); }

  static uint32_t NumberOf(std::string_view digits, int base) {
    uint32_t number = 0;
    std::from_chars(digits.begin(), digits.end(), number, base);
    return number;
  }

  void Fail(size_t position, std::string_view why) {
    error_.Update(ErrorAt(position, fmt::format("{} is not a valid pattern: {} (position {})",
                                                Quoted(expression_), why, position)));
  }

  std::string_view expression_;
  size_t start_ = 0;  // Where the current item starts.
  size_t at_ = 0;
  Last last_ = Last::kNothing;
  std::vector<Group> groups_ = {Group{}};
  int group_count_ = 0;
  std::map<std::string_view, int> numbers_;
  std::map<int, Width> closed_widths_;
  PythonRegex result_{.branches = {""}};
  absl::Status error_;
};

}  // namespace

absl::StatusOr<PythonRegex> TranslatePythonRegex(std::string_view expression) {
  return Translator(expression).Translate();
}

std::string EscapeRegex(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (IsIn(letter, R"(\.^$*+?()[]{}|)")) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace ckptscope
