#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ckptscope {

// Texts of which one begins every match of a regular expression. Where it cannot tell, the empty
// text is among them. Unless `is_anchored`, only branches that begin with ^ tell.
std::vector<std::string> LiteralStartsOf(std::string_view expression, bool is_anchored);

}  // namespace ckptscope
