#include "core/base/patterns/literal_starts.h"

#include <absl/strings/ascii.h>

namespace ckptscope {
namespace {

// Flags, comments, quoted runs and classes can all change what a letter or a bracket means.
bool HasPlainSyntax(std::string_view expression) {
  for (size_t at = expression.find("(?"); at != std::string_view::npos;
       at = expression.find("(?", at + 1)) {
    if (expression.substr(at + 2, 1).find_first_of(":=!<P") != 0) return false;
  }
  if (expression.find("(*") != std::string_view::npos) return false;
  const bool hides_brackets = expression.find('[') != std::string_view::npos ||
                              expression.find("\\Q") != std::string_view::npos ||
                              expression.find("\\c") != std::string_view::npos;
  return !hides_brackets || expression.find('|') == std::string_view::npos;
}

std::vector<std::string_view> OutermostBranches(std::string_view expression) {
  std::vector<std::string_view> branches;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < expression.size(); ++at) {
    const char letter = expression[at];
    if (letter == '\\') ++at;
    if (letter == '(') ++depth;
    if (letter == ')') --depth;
    if (letter != '|' || depth > 0) continue;
    branches.push_back(expression.substr(start, at - start));
    start = at + 1;
  }
  branches.push_back(expression.substr(start));
  return branches;
}

std::string LiteralStartOf(std::string_view branch) {
  constexpr std::string_view kSpecial = "\\.^$*+?{}[]()|";
  std::string start;
  while (!branch.empty()) {
    const bool is_escape = branch[0] == '\\' && branch.size() > 1 && absl::ascii_ispunct(branch[1]);
    const char letter = branch[is_escape ? 1 : 0];
    if (!absl::ascii_isascii(letter)) break;
    if (!is_escape && kSpecial.find(letter) != std::string_view::npos) break;
    branch.remove_prefix(is_escape ? 2 : 1);
    const bool is_optional = branch.substr(0, 1).find_first_of("*?{") == 0;
    if (is_optional) break;
    start += letter;
  }
  return start;
}

}  // namespace

std::vector<std::string> LiteralStartsOf(std::string_view expression, bool is_anchored) {
  if (!HasPlainSyntax(expression)) return {""};
  std::vector<std::string> starts;
  for (const std::string_view branch : OutermostBranches(expression)) {
    const bool has_caret = branch.starts_with('^');
    starts.push_back(is_anchored || has_caret ? LiteralStartOf(branch.substr(has_caret ? 1 : 0))
                                              : "");
    if (starts.back().empty()) return {""};
  }
  return starts;
}

}  // namespace ckptscope
