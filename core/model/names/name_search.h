#pragma once

#include <string_view>
#include <vector>

#include "core/base/work.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// The nodes whose paths best fit what a person typed, best first. Each word of `query` must occur,
// in any case and order; a word that occurs whole beats one whose letters are spread out.
std::vector<NodeId> SearchNames(const NameTree& tree, std::string_view query, size_t most,
                                const Work& work = {});

}  // namespace ckptscope
