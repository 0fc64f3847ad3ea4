#include "core/formats/tensorflow/graph/restore_wiring.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include <absl/container/flat_hash_map.h>

namespace ckptscope {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<wire::Node>;

int OutputOfInput(std::string_view input) {
  int output = 0;
  if (const size_t colon = input.rfind(':'); colon != std::string_view::npos) {
    std::from_chars(input.begin() + colon + 1, input.end(), output);
  }
  return output;
}

class Tracer {
 public:
  explicit Tracer(const Nodes& nodes) {
    for (const wire::Node& node : nodes) {
      by_name_[node.name()] = &node;
      if ((node.op() == "Assign" || node.op() == "AssignVariableOp") && node.input_size() > 1)
        assignments_.push_back(&node);
    }
  }

  std::vector<Wire> Trace() const {
    std::vector<Wire> wires;
    for (const wire::Node* assignment : assignments_) {
      const std::string_view source = SkipIdentities(assignment->input(1));
      const wire::Node* restore = Find(source);
      if (restore == nullptr || restore->op() != "RestoreV2" || restore->input_size() < 3) continue;
      const int output = OutputOfInput(source);
      const std::optional<std::string> key = ConstantItem(restore->input(1), output);
      if (key)
        wires.push_back({std::string(NodeOfInput(assignment->input(0))), *key,
                         ConstantItem(restore->input(2), output).value_or("")});
    }
    return wires;
  }

 private:
  const wire::Node* Find(std::string_view input) const {
    const auto found = by_name_.find(NodeOfInput(input));
    return found == by_name_.end() ? nullptr : found->second;
  }

  std::string_view SkipIdentities(std::string_view input) const {
    // Bounded, since a damaged graph may hold a cycle.
    for (int step = 0; step < 16; ++step) {
      const wire::Node* node = Find(input);
      if (node == nullptr || node->op() != "Identity" || node->input().empty()) break;
      input = node->input(0);
    }
    return input;
  }

  std::optional<std::string> ConstantItem(std::string_view input, int item) const {
    const wire::Node* node = Find(input);
    if (node == nullptr) return std::nullopt;
    const auto& items = AttributeOf(*node, "value").tensor().string_val();
    return item >= 0 && item < items.size() ? std::optional(items[item]) : std::nullopt;
  }

  absl::flat_hash_map<std::string_view, const wire::Node*> by_name_;
  std::vector<const wire::Node*> assignments_;
};

}  // namespace

std::vector<Wire> TraceRestore(const wire::Graph& graph, std::string_view restore_op) {
  const auto call = std::ranges::find(graph.node(), NodeOfInput(restore_op), &wire::Node::name);
  const std::string callee =
      call != graph.node().end() ? AttributeOf(*call, "f").func().name() : "";
  for (const wire::Function& function : graph.library().function()) {
    if (callee.empty() || function.signature().name() != callee) continue;
    absl::flat_hash_map<std::string_view, std::string_view> node_of_argument;
    for (int i = 0; i < std::min(call->input_size(), function.signature().input_arg_size()); ++i) {
      node_of_argument[function.signature().input_arg(i).name()] = NodeOfInput(call->input(i));
    }
    std::vector<Wire> wires = Tracer(function.node_def()).Trace();
    for (Wire& wire : wires) {
      const auto found = node_of_argument.find(wire.node);
      wire.node = found != node_of_argument.end() ? found->second : "";
    }
    return wires;
  }
  return Tracer(graph.node()).Trace();
}

std::string_view NodeOfInput(std::string_view input) { return input.substr(0, input.find(':')); }

const wire::Attribute::Value& AttributeOf(const wire::Node& node, std::string_view name) {
  const auto found = std::ranges::find(node.attr(), name, &wire::Attribute::key);
  return found != node.attr().end() ? found->value() : wire::Attribute::Value::default_instance();
}

}  // namespace ckptscope
