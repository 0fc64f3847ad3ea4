#pragma once

#include <string>
#include <vector>

#include "core/analysis/layer_map/layer_layout.h"
#include "core/warmstart/plan/plan.h"

namespace ckptscope {

// One way to fill a stack of repeated blocks from a stack of another depth.
struct BlockMapping {
  std::string stack;  // The target's.
  std::string title;  // Such as "Every second block: 0, 2, 4 … 10".
  std::vector<Rule> links;
};

// Stacks pair by their order if both models have equally many, and otherwise only the largest two
// pair.
std::vector<BlockMapping> BlockMappingsOf(const LayerLayout& source, const LayerLayout& target);

}  // namespace ckptscope
