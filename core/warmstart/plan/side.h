#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/inventory.h"
#include "core/model/names/layouts.h"

namespace ckptscope {

// An entry in a TF1 program's global variables or saveable objects. Patterns match these names.
struct GraphName {
  std::string name;  // "emb/part_0:0". A table's name has no ":0".
  size_t item = 0;
  std::optional<Box> part;
  bool is_trainable = false;
  bool is_resource = false;
  bool is_in_store = false;
};

// What a program that built the model would call its variables.
struct ProgramNames {
  std::vector<GraphName> names;
  std::vector<size_t> first_names;        // For each item, where its names start; then the end.
  std::vector<std::string> default_keys;  // For each item.
  std::vector<std::string> unsaved;
  bool are_from_graph = false;  // If not, they are guessed from the keys.
};

// The source or the target of a warm start. Immutable.
class Side : public Inventory {
 public:
  explicit Side(std::shared_ptr<const Model> opened);

  const WarmStartRules& rules() const;
  // Whether TensorFlow's own ways of loading can read it.
  bool is_of_tensorflow() const;
  // Built on first use.
  const Layouts& layouts() const;

  // The names come from the graph, or else are guessed from the keys and slices.
  std::span<const GraphName> graph_names() const { return program_.names; }
  std::span<const GraphName> GraphNamesOf(size_t item) const;
  // Maps names to indexes into graph_names(). Built on first use.
  const NameIndex& graph_name_index() const;
  // The key that TensorFlow asks a source for, unless the variable is renamed.
  const std::string& DefaultKeyOf(size_t item) const { return program_.default_keys[item]; }
  // The item's dtype, shape and slices, even if only a graph gives them.
  TensorInfo LayoutOf(size_t item) const;

  // The graph names of global variables that were not saved, and so have no item.
  std::span<const std::string> unsaved_names() const { return program_.unsaved; }
  bool knows_graph_names() const { return program_.are_from_graph; }
  bool knows_trainable() const { return knows_trainable_; }
  bool has_deeprec_tables() const { return has_deeprec_tables_; }
  // TensorFlow's Python API cannot list a checkpoint with a key that is not UTF-8.
  bool has_undecodable_key() const { return has_undecodable_key_; }

 private:
  ProgramNames program_;
  Memo<NameIndex> graph_name_index_;
  Memo<Layouts> layouts_;
  bool knows_trainable_ = true;
  bool has_deeprec_tables_ = false;
  bool has_undecodable_key_ = false;
};

using SidePtr = std::shared_ptr<const Side>;

// The opened sources and target of a plan.
struct Inputs {
  std::vector<SidePtr> sources;  // At least one.
  SidePtr named_target;

  // If the plan names no target, the first source provides the names and shapes.
  const Side& target() const { return named_target ? *named_target : *sources.front(); }
  // Whether the target has initial values for the variables that stay fresh. False if the target is
  // also a source, whose values are not fresh.
  bool HasFreshValues() const;
};

}  // namespace ckptscope
