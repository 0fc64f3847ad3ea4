#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <graph.pb.h>

namespace ckptscope {

// A variable's node, and the key that a restore assigns to it. Names are not enough to find this: a
// Saver may use any keys, and TF2 renames its nodes.
struct Wire {
  std::string node;
  std::string key;
  std::string slice;  // Empty, or the full shape and then the part: "5 8 0,5:0,8".
};

// `restore_op` may be empty. In TF2 that op calls a function, which holds the assignments.
std::vector<Wire> TraceRestore(const wire::Graph& graph, std::string_view restore_op);

// "dense/kernel" for the input "dense/kernel:0".
std::string_view NodeOfInput(std::string_view input);

// An empty value if the node has no such attribute.
const wire::Attribute::Value& AttributeOf(const wire::Node& node, std::string_view name);

}  // namespace ckptscope
