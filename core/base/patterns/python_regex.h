#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace ckptscope {

// A pattern for Python's `re`, translated so that PCRE2 gives it the same meaning.
struct PythonRegex {
  std::string flags;                  // A prefix for every branch, such as "(?i)".
  std::vector<std::string> branches;  // The top-level alternatives.
  bool is_ascii = false;
  std::string caveat;  // Set if Python versions differ on the pattern.
};

// Fails where Python would. ErrorPositionOf gives the position of the error.
absl::StatusOr<PythonRegex> TranslatePythonRegex(std::string_view expression);

// A pattern that matches `text` itself.
std::string EscapeRegex(std::string_view text);

}  // namespace ckptscope
