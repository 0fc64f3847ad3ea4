#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace ckptscope {

// A pattern of Python's `re`, respelt so that PCRE2 gives it the same meaning.
struct PythonRegex {
  std::string flags;                  // To go in front of any branch, such as "(?i)".
  std::vector<std::string> branches;  // What the outermost bars divide.
  bool is_ascii = false;
  std::string caveat;  // Set if versions of Python disagree about it.
};

// Fails where Python would, with a position that ErrorPositionOf gives.
absl::StatusOr<PythonRegex> TranslatePythonRegex(std::string_view expression);

// A pattern that matches `text` itself.
std::string EscapeRegex(std::string_view text);

}  // namespace ckptscope
