#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// Patterns for `re.match` that select the graph names of `items`, each once, and no others of the
// target. They name a scope, with exceptions, where that is shorter and proves true. They still
// hold if the program partitions a variable otherwise, or not at all, as MirroredStrategy does.
std::vector<std::string> ShortPatterns(const Mapping& mapping, std::span<const size_t> items);

// For a keyed table and its partitions, with or without ":0".
std::string TablePattern(const Side& target, size_t table);

}  // namespace ckptscope
