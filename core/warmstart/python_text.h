#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// Returns a Python literal in printable ASCII: a str, or bytes if `bytes` is not UTF-8.
std::string PythonString(std::string_view bytes);

// PythonList and PythonDict take items that are already Python code, and put each on its own line.
std::string PythonList(std::span<const std::string> items);
std::string PythonDict(std::span<const std::pair<std::string, std::string>> entries);

std::string PythonStrings(std::span<const std::string> texts);

// The module's docstring: what the module loads, and then `usage`.
std::string ModuleHeading(const Mapping& mapping, std::string_view usage);

}  // namespace ckptscope
