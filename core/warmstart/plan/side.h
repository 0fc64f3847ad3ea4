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

// The source or the target of a warm start. It never changes.
class Side : public Inventory {
 public:
  explicit Side(std::shared_ptr<const Model> opened);

  // From the graph, or else as the keys and slices suggest.
  std::span<const GraphName> graph_names() const { return graph_names_; }
  std::span<const GraphName> GraphNamesOf(size_t item) const;
  // Numbers are places among graph_names(). It is made on first use.
  const NameIndex& graph_name_index() const;
  // The key that TensorFlow asks a source for, unless it is told another.
  const std::string& DefaultKeyOf(size_t item) const { return default_keys_[item]; }
  // Its dtype, shape and slices, also where only a graph gives them.
  TensorInfo LayoutOf(size_t item) const;

  // The graph names of global variables that were not saved, and so have no item.
  std::span<const std::string> unsaved_names() const;
  bool knows_graph_names() const { return knows_graph_names_; }
  bool knows_trainable() const { return knows_trainable_; }
  bool has_deeprec_tables() const { return has_deeprec_tables_; }
  // TensorFlow's Python cannot list a checkpoint that has one.
  bool has_undecodable_key() const { return has_undecodable_key_; }

 private:
  void AddFromGraph(size_t item, const GraphVariable& variable);
  void AddGuesses(size_t number);

  std::vector<GraphName> graph_names_;
  Memo<NameIndex> graph_name_index_;
  std::vector<size_t> first_names_;  // Of each item, and the end.
  std::vector<std::string> default_keys_;
  bool knows_graph_names_ = false;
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
