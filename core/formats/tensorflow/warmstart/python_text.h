#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ckptscope {

// Any bytes as a literal of printable ASCII: a string, or bytes if they are not UTF-8.
std::string PythonString(std::string_view bytes);

// These take items that are Python already, and give each a line.
std::string PythonList(std::span<const std::string> items);
std::string PythonDict(std::span<const std::pair<std::string, std::string>> entries);

std::string PythonStrings(std::span<const std::string> texts);

}  // namespace ckptscope
