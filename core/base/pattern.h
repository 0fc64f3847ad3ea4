#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "core/base/status.h"

namespace ckptscope {

// A regular expression in the dialect that Python users know, lookahead included. Cheap to copy,
// and safe to use from several threads. Subjects need not be valid UTF-8.
class Pattern {
 public:
  enum class Case : std::uint8_t { kSensitive, kIgnored };

  static absl::StatusOr<Pattern> Regex(std::string_view expression,
                                       Case letter_case = Case::kSensitive);
  // Matches `text` itself, whatever characters it holds.
  static absl::StatusOr<Pattern> Literal(std::string_view text, Case letter_case);

  // Whether it matches anywhere in `subject`. Fails if it backtracks beyond a fixed limit.
  absl::StatusOr<bool> Search(std::string_view subject) const;

 private:
  struct Compiled;

  static absl::StatusOr<Pattern> Compile(std::string_view source, uint32_t options,
                                         Case letter_case);

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace ckptscope
