#pragma once

#include <string_view>
#include <vector>

#include "core/base/work.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// Returns the nodes whose paths best match `query`, best first. Every word must occur, in any case
// and order. A contiguous match ranks above a match whose letters are spread out.
std::vector<NodeId> SearchNames(const NameTree& tree, std::string_view query, size_t most,
                                const Work& work = {});

}  // namespace ckptscope
