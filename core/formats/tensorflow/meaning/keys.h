#pragma once

#include <string_view>

namespace ckptscope {

constexpr std::string_view kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";
// Every variable of an object-based checkpoint has a key that ends in this.
constexpr std::string_view kValueSuffix = "/.ATTRIBUTES/VARIABLE_VALUE";
// Occurs in the key of a slot that is stored under its weight.
constexpr std::string_view kSlotMark = "/.OPTIMIZER_SLOT/";

inline std::string_view ShortKey(std::string_view key) {
  return key.ends_with(kValueSuffix) ? key.substr(0, key.size() - kValueSuffix.size()) : key;
}

}  // namespace ckptscope
