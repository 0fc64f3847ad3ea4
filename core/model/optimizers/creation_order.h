#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace ckptscope {

// Sorts dotted names into the order in which a model probably created them. Safetensors loses that
// order, and an optimizer's state depends on it. Returns positions in `names`.
std::vector<size_t> GuessCreationOrder(std::span<const std::string_view> names);

}  // namespace ckptscope
