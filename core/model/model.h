#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/patterns/pattern.h"
#include "core/model/keyed_tables.h"
#include "core/model/meaning.h"
#include "core/tensor/joined.h"

namespace ckptscope {

// A position in Model::variables().
enum class VariableId : uint32_t {};

constexpr size_t IndexOf(VariableId id) { return static_cast<size_t>(id); }

// What a person thinks of as one thing, in however many tensors it is stored.
struct Variable {
  absl::InlinedVector<TensorId, 1> tensors;  // The first speaks for all.
  bool has_copies = false;                   // The others repeat the first.
  const KeyedTable* table = nullptr;
  std::optional<VariableId> slot_of;
  std::vector<VariableId> slots;  // With its moving averages.
};

// A save, and what its tensors mean. It never changes, and may be shared between threads.
class Model {
 public:
  // Reads the index and the graphs. A graph that cannot be read costs only what it would have told.
  static absl::StatusOr<std::shared_ptr<const Model>> Open(const Save& save);

  // By any path that a person may give, unless it leaves a choice.
  static absl::StatusOr<std::shared_ptr<const Model>> OpenPath(const std::filesystem::path& path);

  Model(Save save, std::shared_ptr<const Checkpoint> checkpoint);
  // An edited form of `save`, whose files no longer describe it.
  Model(Save save, std::shared_ptr<const Checkpoint> checkpoint, std::optional<Graph> graph);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  const Save& save() const { return save_; }
  const Checkpoint& stored() const { return *stored_; }
  const std::shared_ptr<const Checkpoint>& shared_stored() const { return stored_; }
  const std::optional<Graph>& graph() const { return graph_; }
  std::span<const absl::Status> graph_problems() const { return graph_problems_; }

  std::span<const Variable> variables() const { return variables_; }
  const Variable& variable(VariableId id) const { return variables_[IndexOf(id)]; }
  VariableId VariableOf(TensorId tensor) const { return variable_of_[IndexOf(tensor)]; }
  const Meaning& meaning(TensorId tensor) const { return meanings_[IndexOf(tensor)]; }
  const Meaning& meaning(VariableId id) const { return meaning(variable(id).tensors.front()); }

  // Its own name where that says something, or else its key. Names may repeat.
  std::string_view NameOf(VariableId id) const;
  // Its first key; for a table, its name.
  const std::string& SubjectOf(VariableId id) const;
  int64_t BytesOf(VariableId id) const;
  // The node that a Session computes with; empty if the graph does not say.
  std::string FetchOf(VariableId id) const;
  // How its values are put together from stored tensors.
  Join ValuesOf(VariableId id, std::string key) const;
  std::optional<VariableId> FindSlot(VariableId weight, std::string_view slot) const;

  // Whether `pattern` matches the tensor's key or its variable's name.
  absl::StatusOr<bool> Matches(TensorId tensor, const Pattern& pattern) const;

  // The value of a tensor that has one number. It reads the files.
  std::optional<double> ReadScalar(TensorId tensor) const;
  std::optional<TensorId> global_step() const { return global_step_; }

 private:
  void Interpret();
  void AddTables();
  void AddPlainVariables();
  void LinkSlots();
  std::optional<TensorId> FindGlobalStep() const;

  Save save_;
  std::shared_ptr<const Checkpoint> stored_;
  std::optional<Graph> graph_;
  std::vector<absl::Status> graph_problems_;
  std::vector<Meaning> meanings_;
  std::vector<KeyedTable> tables_;
  std::vector<Variable> variables_;
  std::vector<VariableId> variable_of_;
  std::optional<TensorId> global_step_;
};

}  // namespace ckptscope
