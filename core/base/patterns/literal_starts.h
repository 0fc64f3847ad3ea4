#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ckptscope {

// Returns prefixes such that every match of the regular expression starts with one of them. The
// result includes "" if no prefix is known. Unless `is_anchored`, only branches that begin with ^
// have a known prefix.
std::vector<std::string> LiteralStartsOf(std::string_view expression, bool is_anchored);

}  // namespace ckptscope
