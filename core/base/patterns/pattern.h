#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace ckptscope {

// A regular expression in Python-like syntax, including lookahead. Cheap to copy and thread-safe.
// Subjects need not be valid UTF-8. ErrorPositionOf gives the position of a syntax error.
class Pattern {
 public:
  enum class Case : std::uint8_t { kSensitive, kIgnored };

  static absl::StatusOr<Pattern> Regex(std::string_view expression,
                                       Case letter_case = Case::kSensitive);
  // Matches `text` itself, whatever characters it holds.
  static absl::StatusOr<Pattern> Literal(std::string_view text, Case letter_case);
  // Behaves like Python's `re.match`: accepts the same syntax, and matches only at the start.
  static absl::StatusOr<Pattern> PythonMatch(std::string_view expression);

  // Search and Replace fail if matching backtracks beyond a fixed limit.
  absl::StatusOr<bool> Search(std::string_view subject) const;
  // Replaces the first match, or returns nullopt. `replacement` names groups as \1 or \g<name>.
  absl::StatusOr<std::optional<std::string>> Replace(std::string_view subject,
                                                     std::string_view replacement) const;

  // Explains how Python versions differ on this pattern. Empty if they agree.
  const std::string& caveat() const;

 private:
  struct Compiled;

  explicit Pattern(std::shared_ptr<const Compiled> compiled) : compiled_(std::move(compiled)) {}

  static absl::StatusOr<Pattern> Compile(std::string_view source, uint32_t options,
                                         Case letter_case);

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace ckptscope
