#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/save.h"

namespace ckptscope {

// A variable node in a TF1 graph: a whole variable, or one partition.
struct VariableNode {
  std::string name;
  std::optional<Box> part;
  bool is_resource = false;
  bool is_in_store = false;  // Whether the node appears to come from get_variable.
};

// What a graph says about the variable that is saved under a key.
struct GraphVariable {
  std::string name;
  DType dtype = DType::kInvalid;
  Shape shape;
  std::optional<bool> trainable;
  std::string fetch;  // The node that outputs the value; empty if the variable has several nodes.
  std::vector<VariableNode> nodes;
  std::optional<double> initial_value;  // Set if every element has the same initial value.
  bool is_global_step = false;
  std::string placed_with;    // The key of the variable it is colocated with, as slots are.
  std::string moves_towards;  // For a moving average, the key of the averaged variable.
  // Set if a training op such as ApplyAdam uses the variable as a slot: the op's optimizer, the
  // slot's position among the op's slots, and the weight's key.
  std::string applied_by;
  int applied_position = 0;
  std::string applied_to;
};

struct SignaturePort {
  std::string name;
  std::string tensor;
  DType dtype = DType::kInvalid;
  std::optional<Shape> shape;  // Sizes may be -1.
};

struct Signature {
  std::string name;
  std::vector<SignaturePort> inputs;
  std::vector<SignaturePort> outputs;
};

struct SavedObject {
  std::string name;
  bool trainable = false;
};

// What we learn from a .meta, a graph.pbtxt or a SavedModel.
struct Graph {
  Address path;
  bool is_saved_model = false;
  std::vector<std::string> tags;
  std::map<std::string, GraphVariable> variables;  // By key.
  std::map<size_t, SavedObject> objects;           // By their number in the object graph.
  std::vector<std::string> unsaved_variables;  // The global variables that its Saver leaves out.
  std::vector<Signature> signatures;
};

// The possible graph files of the save with this prefix, best first.
std::vector<Address> PossibleGraphFiles(const Address& prefix);
// The possible graph files that exist.
std::vector<Address> GraphFilesOf(const Save& save);
// Returns nullopt unless the save is a SavedModel's variables or graph.
std::optional<Address> SavedModelFolderOf(const Save& save);

absl::StatusOr<Graph> ReadGraph(const Address& path);

// Lists the graph's variables as tensors with no stored values.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenGraphAlone(const Address& path);

}  // namespace ckptscope
