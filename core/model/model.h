#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/patterns/pattern.h"
#include "core/model/format.h"
#include "core/tensor/joined.h"

namespace ckptscope {

// A position in Model::variables().
enum class VariableId : uint32_t {};

constexpr size_t IndexOf(VariableId id) { return static_cast<size_t>(id); }

// One variable as the user sees it. It may be stored in several tensors.
struct Variable {
  absl::InlinedVector<TensorId, 1> tensors;  // The first tensor gives the name and the role.
  bool has_copies = false;                   // The other tensors are copies of the first.
  const KeyedTable* table = nullptr;
  std::optional<VariableId> slot_of;
  absl::InlinedVector<VariableId, 4> slots;  // Includes moving averages.
};

// A save, and what its tensors mean. Immutable, and may be shared between threads.
class Model {
 public:
  // Reads the index, and the files that describe the save, such as graphs. If one of those files is
  // damaged, only its information is lost.
  static absl::StatusOr<std::shared_ptr<const Model>> Open(const Save& save, const Work& work = {});
  // Locates the save first. Fails if the address holds several saves and none is preferred.
  static absl::StatusOr<std::shared_ptr<const Model>> OpenPath(const Address& address,
                                                               const Work& work = {});

  // If `checkpoint` is an edited form of `save`, `edited` is what the format's edit rules have kept
  // up to date.
  Model(Save save, std::shared_ptr<const Checkpoint> checkpoint,
        const std::shared_ptr<const FormatData>& edited = nullptr);
  // An edited form of `save` that is already described.
  Model(Save save, Description description, std::shared_ptr<const Checkpoint> checkpoint);
  // The same variables with other values, under the same keys.
  Model(const Model& model, std::shared_ptr<const Checkpoint> values);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  const Save& save() const { return save_; }
  const Checkpoint& stored() const { return *stored_; }
  const std::shared_ptr<const Checkpoint>& shared_stored() const { return stored_; }
  const Format& format() const { return *save_.format; }
  bool is_edited() const { return is_edited_; }
  const Description& description() const { return description_; }
  bool has_positional_keys() const { return description_.has_positional_keys; }

  // A key without the suffix that the format gives every variable.
  std::string_view ShortKey(std::string_view key) const;
  // Like ShortKey, but with "/" between the components.
  std::string_view PathOfKey(TensorId tensor) const;
  // Whether the key holds the format's own record rather than a variable.
  bool IsBookkeeping(std::string_view key) const;
  // For each tensor, the other paths that lead to it. May read the files.
  std::vector<std::vector<std::string>> OtherPaths() const;
  // Java code that fetches the variable from a served model. Empty if the variable cannot be
  // fetched.
  std::string FetchCodeOf(VariableId id) const;

  std::span<const Variable> variables() const { return variables_; }
  const Variable& variable(VariableId id) const { return variables_[IndexOf(id)]; }
  VariableId VariableOf(TensorId tensor) const { return variable_of_[IndexOf(tensor)]; }
  const Meaning& meaning(TensorId tensor) const { return description_.meanings[IndexOf(tensor)]; }
  const Meaning& meaning(VariableId id) const { return meaning(variable(id).tensors.front()); }

  // The variable's own name, or its key if the name is missing or generic. Names may repeat.
  std::string_view NameOf(VariableId id) const;
  // The variable's first key, or a table's name.
  const std::string& SubjectOf(VariableId id) const;
  int64_t BytesOf(VariableId id) const;
  // The graph node to fetch in a Session; empty if the graph does not say.
  std::string FetchOf(VariableId id) const;
  // Describes how the variable's values are joined from stored tensors.
  Join ValuesOf(VariableId id, std::string key) const;
  // The first tensor that is the very same memory, if this is a later one.
  std::optional<TensorId> TiedTo(TensorId tensor) const;
  std::optional<VariableId> FindSlot(VariableId weight, std::string_view slot) const;

  // Whether `pattern` matches the tensor's key or its variable's name.
  absl::StatusOr<bool> Matches(TensorId tensor, const Pattern& pattern) const;

  // Reads the value of a tensor that holds one number.
  std::optional<double> ReadScalar(TensorId tensor) const;
  std::optional<TensorId> global_step() const { return description_.global_step; }

 private:
  void AddTables();
  void AddPlainVariables();
  void AddVariables();
  void LinkSlots();

  Save save_;
  bool is_edited_;
  std::shared_ptr<const Checkpoint> stored_;
  Description description_;
  std::vector<Variable> variables_;
  std::vector<VariableId> variable_of_;
};

}  // namespace ckptscope
