#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace ckptscope {

// A regular expression in the dialect that Python users know, lookahead included. Cheap to copy,
// and safe to use from several threads. Subjects need not be valid UTF-8. ErrorPositionOf says
// where an expression is wrong.
class Pattern {
 public:
  enum class Case : std::uint8_t { kSensitive, kIgnored };

  static absl::StatusOr<Pattern> Regex(std::string_view expression,
                                       Case letter_case = Case::kSensitive);
  // Matches `text` itself, whatever characters it holds.
  static absl::StatusOr<Pattern> Literal(std::string_view text, Case letter_case);
  // Exactly Python's `re.match`: it accepts what Python does, and matches only at the start.
  static absl::StatusOr<Pattern> PythonMatch(std::string_view expression);

  // These fail if it backtracks beyond a fixed limit.
  absl::StatusOr<bool> Search(std::string_view subject) const;
  // Of the first match; none if there is none. `replacement` names groups as \1 or \g<name>.
  absl::StatusOr<std::optional<std::string>> Replace(std::string_view subject,
                                                     std::string_view replacement) const;

  // Why versions of Python disagree about it, if they do.
  const std::string& caveat() const;

 private:
  struct Compiled;

  explicit Pattern(std::shared_ptr<const Compiled> compiled) : compiled_(std::move(compiled)) {}

  static absl::StatusOr<Pattern> Compile(std::string_view source, uint32_t options,
                                         Case letter_case);

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace ckptscope
