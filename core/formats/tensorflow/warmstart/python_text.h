#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ckptscope {

// Returns a Python literal in printable ASCII: a str, or bytes if `bytes` is not UTF-8.
std::string PythonString(std::string_view bytes);

// PythonList and PythonDict take items that are already Python code, and put each on its own line.
std::string PythonList(std::span<const std::string> items);
std::string PythonDict(std::span<const std::pair<std::string, std::string>> entries);

std::string PythonStrings(std::span<const std::string> texts);

}  // namespace ckptscope
