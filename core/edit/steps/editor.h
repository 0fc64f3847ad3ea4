#pragma once

#include <map>
#include <optional>

#include "core/edit/revision.h"
#include "core/edit/steps/edit_rules.h"
#include "core/model/initial_values.h"
#include "core/model/inventory.h"
#include "core/model/variable_view.h"

namespace ckptscope {

// What a step works with. It reads the revision before the step, by variables, and gathers the
// changes; it sees to it that partitions, copies and the graphs follow.
class Editor {
 public:
  Editor(const Revision& base, const Work& work);
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  ~Editor() = default;

  const Work& work() const { return work_; }
  const Model& model() const { return *next_.model; }
  const Inventory& inventory();
  bool has_positional_keys() const { return model().has_positional_keys(); }
  EditRules& rules() { return *rules_; }
  // All but the format's own records, in the order of their paths.
  std::vector<VariableId> variables() const;
  const std::string& PathOf(VariableId variable) const { return view_->PathOf(variable); }
  const std::string& KeyOf(TensorId tensor) const { return model().stored().tensor(tensor).key; }
  // Of a slot or a counter. It is noted if the value had to be assumed.
  double InitialValue(VariableId variable);
  // The same as a tensor like `layout`. Some slots start as their `weight`, which may be null.
  TensorHandle InitialValues(VariableId variable, const TensorInfo& layout,
                             const TensorHandle& weight);

  // Never empty. A variable's own name gives it alone; a scope or a pattern may give slots too.
  absl::StatusOr<std::vector<VariableId>> Select(const Subject& subject) const;
  // The same, less the slots of the weights among them.
  absl::StatusOr<std::vector<VariableId>> SelectWithoutSlots(const Subject& subject) const;
  absl::StatusOr<VariableId> SelectOne(const Subject& subject) const;
  std::vector<VariableId> WithSlots(std::vector<VariableId> variables) const;

  // Whole, however it is stored. They can be asked for only until it is changed.
  TensorHandle ValuesOf(VariableId variable) const;
  // Stores them as the variable was: in as many slices, partitions or copies.
  absl::Status Put(VariableId variable, const TensorHandle& values);
  void Drop(VariableId variable);
  // These refuse a key that is taken.
  absl::Status Add(const std::string& key, const TensorHandle& values);
  absl::Status Rekey(const NewNames& keys);
  TensorsByKey& tensors() { return next_.tensors; }
  void AddInputs(const InputFiles& files) { next_.inputs.Add(files); }
  void AddInput(const Address& file) { next_.inputs.Add(file); }

  // Each is kept once.
  void Note(std::string note);
  // "a, b and 3 more".
  std::string List(std::span<const VariableId> variables) const;

  // Makes the changes so far the base of those to come. VariableIds change.
  absl::Status Advance();
  absl::StatusOr<Revision> Finish() &&;

 private:
  absl::StatusOr<std::vector<VariableId>> Matching(const std::string& regex) const;
  std::vector<VariableId> Named(const Subject& subject) const;
  absl::Status Rebuild();

  const Work& work_;
  Revision next_;
  std::unique_ptr<EditRules> rules_;
  std::optional<VariableView> view_;
  std::optional<Inventory> inventory_;

  UnsureInitialValues unsure_;
};

}  // namespace ckptscope
