#include "core/formats/tensorflow/graph/graph_variables.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "core/formats/tensorflow/graph/restore_wiring.h"

namespace ckptscope {
namespace {

struct Partition {
  Shape full_shape;
  Box box;
};

// Parses a restore op's slice specification, such as "5 8 0,5:-".
std::optional<Partition> PartitionOf(const std::string& slice) {
  if (slice.empty()) return std::nullopt;
  const std::vector<absl::string_view> words = absl::StrSplit(slice, ' ');
  Partition partition;
  for (const absl::string_view word : words) {
    if (int64_t size = 0; absl::SimpleAtoi(word, &size)) partition.full_shape.push_back(size);
  }
  partition.box = WholeBox(partition.full_shape);
  const std::vector<absl::string_view> axes = absl::StrSplit(words.back(), ':');
  for (size_t axis = 0; axis < std::min(axes.size(), partition.box.size()); ++axis) {
    const std::pair<absl::string_view, absl::string_view> numbers = absl::StrSplit(axes[axis], ',');
    Extent extent;
    if (absl::SimpleAtoi(numbers.first, &extent.start) &&
        absl::SimpleAtoi(numbers.second, &extent.length))
      partition.box[axis] = extent;
  }
  return partition;
}

Partition PartitionOf(const wire::CollectedVariable::Partition& part) {
  Partition partition{.full_shape = {part.full_shape().begin(), part.full_shape().end()}};
  for (int axis = 0; axis < std::min(part.var_offset_size(), part.var_shape_size()); ++axis)
    partition.box.push_back({part.var_offset(axis), part.var_shape(axis)});
  return partition;
}

// TensorFlow writes a constant whose elements are all equal as one number.
std::optional<double> OnlyNumberOf(const wire::Attribute::Constant& constant) {
  if (constant.float_val_size() == 1) return constant.float_val(0);
  if (constant.double_val_size() == 1) return constant.double_val(0);
  if (constant.int_val_size() == 1) return constant.int_val(0);
  if (constant.int64_val_size() == 1) return static_cast<double>(constant.int64_val(0));
  return std::nullopt;
}

class VariableCollector {
 public:
  explicit VariableCollector(const wire::MetaGraph& meta) : meta_(meta) {
    for (const wire::Node& node : meta.graph_def().node()) by_name_[node.name()] = &node;
  }

  void CollectInto(Graph& graph) && {
    for (const Wire& wire : TraceRestore(meta_.graph_def(), meta_.saver_def().restore_op_name())) {
      Add(wire.node, wire.key, PartitionOf(wire.slice));
    }
    if (variables_.empty()) AddUnderOwnNames();
    ForEachCollected("variables", [](GraphVariable& variable, const wire::CollectedVariable& item) {
      variable.trainable = false;
      if (item.has_save_slice_info_def()) variable.name = item.save_slice_info_def().full_name();
    });
    ForEachCollected("trainable_variables",
                     [](GraphVariable& variable, const auto&) { variable.trainable = true; });
    ForEachCollected("global_step",
                     [](GraphVariable& variable, const auto&) { variable.is_global_step = true; });
    for (const wire::Node& node : meta_.graph_def().node()) {
      NotePlacement(node);
      NoteTrainingOp(node);
      NoteAverage(node);
    }
    KeepCollectedNodes(graph);
    graph.variables = std::move(variables_);
  }

 private:
  void Add(const std::string& node_name, const std::string& key,
           const std::optional<Partition>& partition) {
    if (Find(node_name) == nullptr) return;
    const wire::Node& node = *Find(node_name);
    const bool is_resource = node.op() == "VarHandleOp";
    if (!is_resource && node.op() != "VariableV2" && node.op() != "Variable") return;
    if (!key_of_node_.try_emplace(node.name(), key).second) return;  // A second Saver.

    const auto [place, is_new] = variables_.try_emplace(key);
    GraphVariable& variable = place->second;
    const std::string fetch = is_resource ? node_name + "/Read/ReadVariableOp" : node_name;
    variable.fetch = is_new && by_name_.contains(fetch) ? fetch : "";
    variable.name = partition ? key : node_name;
    variable.dtype = DTypeOf(AttributeOf(node, "dtype").type());
    variable.shape = partition ? partition->full_shape
                               : ShapeOf(AttributeOf(node, "shape").shape()).value_or(Shape{-1});

    const wire::Node* initial = InputOf(Find(node_name + "/Assign"), 1);
    variable.initial_value = ConstantOf(initial);
    variable.nodes.push_back(
        {.name = node_name,
         .part = partition ? std::optional(partition->box) : std::nullopt,
         .is_resource = is_resource,
         .is_in_store = initial != nullptr &&
                        initial->name().starts_with(node_name + "/Initializer/") &&
                        !initial->name().ends_with("/initial_value")});
  }

  const wire::Node* Find(std::string_view input) const {
    const auto found = by_name_.find(NodeOfInput(input));
    return found != by_name_.end() ? found->second : nullptr;
  }

  const wire::Node* InputOf(const wire::Node* node, int input) const {
    return node != nullptr && input < node->input_size() ? Find(node->input(input)) : nullptr;
  }

  std::optional<double> ConstantOf(const wire::Node* node) const {
    if (node != nullptr && node->op() == "Fill") node = InputOf(node, 1);
    if (node == nullptr || node->op() != "Const") return std::nullopt;
    return OnlyNumberOf(AttributeOf(*node, "value").tensor());
  }

  // The replicas of a mirrored variable are restored too, but a program sees only the first.
  void KeepCollectedNodes(Graph& graph) {
    absl::flat_hash_set<std::string> collected;
    for (const wire::CollectedVariable& item : Collected("variables")) {
      collected.emplace(NodeOfInput(item.variable_name()));
      if (KeyOf(item.variable_name()) == nullptr)
        graph.unsaved_variables.push_back(item.variable_name());
    }
    for (auto& [key, variable] : variables_) {
      std::erase_if(variable.nodes, [&](const VariableNode& node) {
        return collected.empty() ? node.name.find("/replica_") != std::string::npos
                                 : !collected.contains(node.name);
      });
    }
  }

  // If the graph has no Saver, use the keys that a new Saver would use.
  void AddUnderOwnNames() {
    for (const wire::CollectedVariable& item : Collected("variables")) {
      if (!item.has_save_slice_info_def()) continue;
      const auto& whole = item.save_slice_info_def();
      Add(std::string(NodeOfInput(item.variable_name())), whole.full_name(), PartitionOf(whole));
    }
    for (const wire::Node& node : meta_.graph_def().node())
      Add(node.name(), node.name(), std::nullopt);
  }

  std::vector<wire::CollectedVariable> Collected(std::string_view name) const {
    std::vector<wire::CollectedVariable> items;
    for (const wire::Collection& collection : meta_.collection_def()) {
      if (collection.key() != name) continue;
      for (const std::string& bytes : collection.value().bytes_list().value()) {
        if (!items.emplace_back().ParseFromString(bytes)) items.pop_back();
      }
    }
    return items;
  }

  void ForEachCollected(std::string_view name, auto visit) {
    for (const wire::CollectedVariable& item : Collected(name)) {
      if (const std::string* key = KeyOf(item.variable_name())) visit(variables_[*key], item);
    }
  }

  const std::string* KeyOf(std::string_view input) const {
    const auto found = key_of_node_.find(NodeOfInput(input));
    return found != key_of_node_.end() ? &found->second : nullptr;
  }

  void NotePlacement(const wire::Node& node) {
    constexpr std::string_view kMark = "loc:@";
    const std::string* key = KeyOf(node.name());
    if (key == nullptr) return;
    for (const std::string_view place : AttributeOf(node, "_class").list().s()) {
      const std::string* other =
          place.starts_with(kMark) ? KeyOf(place.substr(kMark.size())) : nullptr;
      if (other != nullptr && *other != *key) variables_[*key].placed_with = *other;
    }
  }

  // A training op's inputs are the weight, then its slots, then other arguments.
  void NoteTrainingOp(const wire::Node& node) {
    constexpr std::string_view kMark = "Apply";
    const size_t mark = node.op().find(kMark);
    const std::string* weight =
        mark != std::string::npos && node.input_size() > 0 ? KeyOf(node.input(0)) : nullptr;
    if (weight == nullptr) return;
    for (int input = 1; input < node.input_size() && KeyOf(node.input(input)) != nullptr; ++input) {
      GraphVariable& slot = variables_[*KeyOf(node.input(input))];
      slot.applied_by = node.op().substr(mark + kMark.size());
      slot.applied_position = input - 1;
      slot.applied_to = *weight;
    }
  }

  // Returns the node that feeds an input, skipping nodes that only pass a value through.
  const wire::Node* SourceOf(const wire::Node* node, int input) const {
    constexpr std::array kPassThrough = {"Identity", "ReadVariableOp", "Switch", "RefSwitch",
                                         "Cast"};
    constexpr int kLongestChain = 16;
    node = InputOf(node, input);
    for (int i = 0;
         i < kLongestChain && node != nullptr && std::ranges::count(kPassThrough, node->op()) > 0;
         ++i)
      node = InputOf(node, 0);
    return node;
  }

  // Recognises a moving average by its update, whatever its name: average -= (average - weight) *
  // rate.
  void NoteAverage(const wire::Node& node) {
    if (!node.op().starts_with("AssignSub")) return;
    const wire::Node* average = SourceOf(&node, 0);
    const wire::Node* product = SourceOf(&node, 1);
    if (average == nullptr || product == nullptr || product->op() != "Mul") return;
    for (const int factor : {0, 1}) {
      const wire::Node* gap = SourceOf(product, factor);
      if (gap == nullptr || gap->op() != "Sub" || SourceOf(gap, 0) != average) continue;
      const wire::Node* weight = SourceOf(gap, 1);
      if (weight != nullptr && KeyOf(weight->name()) != nullptr &&
          KeyOf(average->name()) != nullptr)
        variables_[*KeyOf(average->name())].moves_towards = *KeyOf(weight->name());
    }
  }

  const wire::MetaGraph& meta_;
  absl::flat_hash_map<std::string_view, const wire::Node*> by_name_;
  absl::flat_hash_map<std::string_view, std::string> key_of_node_;
  std::map<std::string, GraphVariable> variables_;
};

}  // namespace

void CollectVariables(const wire::MetaGraph& meta, Graph& graph) {
  VariableCollector(meta).CollectInto(graph);
}

// A reference dtype is its base dtype plus 100.
DType DTypeOf(wire::GraphType type) { return static_cast<DType>(type % 100); }

std::optional<Shape> ShapeOf(const wire::GraphShape& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  Shape sizes;
  for (const auto& axis : shape.dim()) sizes.push_back(axis.size());
  return sizes;
}

}  // namespace ckptscope
