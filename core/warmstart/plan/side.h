#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/inventory.h"

namespace ckptscope {

// One entry of a TF1 program's global variables or saveable objects: what patterns see.
struct GraphName {
  std::string name;  // "emb/part_0:0". A table's has no ":0".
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

// The source or the target of a warm start. It never changes.
class Side : public Inventory {
 public:
  // Fails if the model's format cannot be warm started.
  static absl::StatusOr<std::shared_ptr<const Side>> Of(std::shared_ptr<const Model> model);
  // The format must have rules for warm starts.
  explicit Side(std::shared_ptr<const Model> opened);

  const WarmStartRules& rules() const { return *model().format().warm_start; }

  // From the graph, or else as the keys and slices suggest.
  std::span<const GraphName> graph_names() const { return program_.names; }
  std::span<const GraphName> GraphNamesOf(size_t item) const;
  // Numbers are places among graph_names(). It is made on first use.
  const NameIndex& graph_name_index() const;
  // The key that TensorFlow asks a source for, unless it is told another.
  const std::string& DefaultKeyOf(size_t item) const { return program_.default_keys[item]; }
  // Its dtype, shape and slices, also where only a graph gives them.
  TensorInfo LayoutOf(size_t item) const;

  // The graph names of global variables that were not saved, and so have no item.
  std::span<const std::string> unsaved_names() const { return program_.unsaved; }
  bool knows_graph_names() const { return program_.are_from_graph; }
  bool knows_trainable() const { return knows_trainable_; }
  bool has_deeprec_tables() const { return has_deeprec_tables_; }
  // TensorFlow's Python cannot list a checkpoint that has one.
  bool has_undecodable_key() const { return has_undecodable_key_; }

 private:
  ProgramNames program_;
  Memo<NameIndex> graph_name_index_;
  bool knows_trainable_ = true;
  bool has_deeprec_tables_ = false;
  bool has_undecodable_key_ = false;
};

using SidePtr = std::shared_ptr<const Side>;

// The files that a plan is about.
struct Inputs {
  std::vector<SidePtr> sources;  // At least one.
  SidePtr named_target;

  // Without one of its own, the target has the first source's names and shapes.
  const Side& target() const { return named_target ? *named_target : *sources.front(); }
  // Whether it holds values to leave fresh variables at. A source's would not be fresh.
  bool HasFreshValues() const;
};

}  // namespace ckptscope
