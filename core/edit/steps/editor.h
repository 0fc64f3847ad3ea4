#pragma once

#include <map>
#include <optional>

#include "core/edit/revision.h"
#include "core/edit/steps/edit_rules.h"
#include "core/model/initial_values.h"
#include "core/model/inventory.h"
#include "core/model/variable_view.h"

namespace ckptscope {

// The interface that steps use. It reads the revision before the step, variable by variable,
// collects the changes, and keeps partitions, copies and graphs consistent with them.
class Editor {
 public:
  Editor(const Revision& base, const Work& work);
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  ~Editor() = default;

  const Work& work() const { return work_; }
  const Model& model() const { return *next_.model; }
  const Model& original() const { return *next_.original; }
  const Inventory& inventory();
  bool has_positional_keys() const { return model().has_positional_keys(); }
  EditRules& rules() { return *rules_; }
  // All variables except the format's own records, in path order.
  std::vector<VariableId> variables() const;
  const std::string& PathOf(VariableId variable) const { return view_->PathOf(variable); }
  const std::string& KeyOf(TensorId tensor) const { return model().stored().tensor(tensor).key; }
  // Returns the initial value of a slot or a counter, and adds a note if the value is assumed.
  double InitialValue(VariableId variable);
  // Like InitialValue, but returns a tensor with the given `layout`. Some slots start as a copy of
  // `weight`, which may be null.
  TensorHandle InitialValues(VariableId variable, const TensorInfo& layout,
                             const TensorHandle& weight);

  // Fails if nothing matches. An exact name selects only that variable; a scope or a pattern may
  // also select slots.
  absl::StatusOr<std::vector<VariableId>> Select(const Subject& subject) const;
  // Like Select, but leaves out the slots of the selected weights.
  absl::StatusOr<std::vector<VariableId>> SelectWithoutSlots(const Subject& subject) const;
  absl::StatusOr<VariableId> SelectOne(const Subject& subject) const;
  std::vector<VariableId> WithSlots(std::vector<VariableId> variables) const;

  // The variable and all that are the very same memory. The first holds their slots.
  std::vector<VariableId> WithTwins(VariableId variable);

  // Returns all of the variable's values before the step, however they are stored.
  TensorHandle ValuesOf(VariableId variable) const;
  // Stores `values` in as many slices, partitions or copies as the variable had, and in its twins.
  absl::Status Put(VariableId variable, const TensorHandle& values);
  void Drop(VariableId variable);
  // Add and Rekey fail if a key is already in use.
  absl::Status Add(const std::string& key, const TensorHandle& values);
  absl::Status Rekey(const NewNames& keys);
  TensorsByKey& tensors() { return next_.tensors; }
  bool has_gap() const { return !next_.gap.ok(); }
  void AddInputs(const InputFiles& files) { next_.inputs.Add(files); }
  void AddInput(const Address& file) { next_.inputs.Add(file); }

  // Duplicate notes are ignored.
  void Note(std::string note);
  // "a, b and 3 more".
  std::string List(std::span<const VariableId> variables) const;

  // Commits the changes so far, so that later calls see them. Invalidates all VariableIds.
  absl::Status Advance();
  absl::StatusOr<Revision> Finish() &&;

 private:
  absl::StatusOr<std::vector<VariableId>> Matching(const std::string& regex) const;
  std::vector<VariableId> Named(const Subject& subject) const;
  absl::Status Rebuild();

  const Work& work_;
  Revision next_;
  TensorsByKey before_;
  std::optional<std::multimap<TensorId, VariableId>> ties_;  // By the first tensor of each tie.
  std::unique_ptr<EditRules> rules_;
  std::optional<VariableView> view_;
  std::optional<Inventory> inventory_;

  UnsureInitialValues unsure_;
};

}  // namespace ckptscope
