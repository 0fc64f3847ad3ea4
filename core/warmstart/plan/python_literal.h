#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace ckptscope {

// A value as Python or JSON spells it. Nothing is ever evaluated.
struct Literal {  // NOLINT(misc-no-recursion)
  enum class Kind : std::uint8_t {
    kString,
    kNumber,
    kName,
    kList,
    kTuple,
    kDict,
    kCall,
    kComputed
  };

  Kind kind = Kind::kComputed;
  size_t position = 0;
  std::string text;             // A string's value, a number, or a name without its modules.
  std::vector<size_t> origins;  // The input position of each byte of a string.
  std::string label;            // The value's key in a dict, or the name that it is assigned to.
  std::vector<Literal> items;

  bool IsNone() const { return kind == Kind::kName && (text == "None" || text == "null"); }
};

// Parses values and assignments separated by lines or commas. Errors carry a position.
absl::StatusOr<std::vector<Literal>> ParseLiterals(std::string_view text);

// Whether `text` starts with a string literal, which may have a prefix such as r.
bool StartsWithString(std::string_view text);

}  // namespace ckptscope
