#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// Returns patterns for `re.match` that select each graph name of `items` exactly once, and no other
// name in the target. A pattern names a scope, with exceptions, if that is shorter and is verified
// to select the same names. The patterns still work if the program partitions a variable
// differently, or not at all, as MirroredStrategy does.
std::vector<std::string> ShortPatterns(const Mapping& mapping, std::span<const size_t> items);

// Returns a pattern that matches a keyed table and its partitions, with or without ":0".
std::string TablePattern(const Side& target, size_t table);

}  // namespace ckptscope
