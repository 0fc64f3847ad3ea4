#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/save.h"

namespace ckptscope {

// A variable as a TF1 program holds it: the whole, or one partition.
struct VariableNode {
  std::string name;
  std::optional<Box> part;
  bool is_resource = false;
  bool is_in_store = false;  // It seems to have come from get_variable.
};

// What a graph says about the variable that is saved under a key.
struct GraphVariable {
  std::string name;
  DType dtype = DType::kInvalid;
  Shape shape;
  std::optional<bool> trainable;
  std::string fetch;  // The node whose output is its value; none if it has several nodes.
  std::vector<VariableNode> nodes;
  std::optional<double> initial_value;  // If every element starts as this.
  bool is_global_step = false;
  std::string placed_with;    // The key of the variable whose device it follows, as slots do.
  std::string moves_towards;  // The key of the variable whose moving average it is.
  // If a training op such as ApplyAdam takes it as a slot: that op's optimizer, the slot's place
  // among the op's, and the key of the weight.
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

// Where a graph of the save with this prefix may lie, best first.
std::vector<Address> PossibleGraphFiles(const Address& prefix);
// Those of them that exist.
std::vector<Address> GraphFilesOf(const Save& save);
// None unless the save is a SavedModel's variables, or its graph.
std::optional<Address> SavedModelFolderOf(const Save& save);

absl::StatusOr<Graph> ReadGraph(const Address& path);

// Its variables as tensors of which nothing is stored.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenGraphAlone(const Address& path);

}  // namespace ckptscope
