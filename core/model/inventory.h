#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/base/memo.h"
#include "core/base/patterns/name_index.h"
#include "core/model/model.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// The unit that is restored or compared: one key, or one keyed table.
struct Item {
  std::string key;        // For a table, its name.
  std::string_view name;  // The variable's own name, or else its key. The model owns the text.
  std::string path;       // The path in the tree: unique and UTF-8. A slot is below its weight.
  VariableId variable{};
  TensorId tensor{};  // For a table, the values of its first partition.
  const KeyedTable* table = nullptr;
  Role role = Role::kOther;
  DType dtype = DType::kInvalid;
  Encoding encoding;
  Shape shape;
  std::optional<size_t> weight;  // Set for a slot or a moving average.
  std::vector<size_t> slots;
  // True for a beta power or an iteration count, which is meaningful only with the slots.
  bool counts_for_optimizer = false;
  uint8_t key_suffix_size = 0;

  // The key without the suffix that the format gives every variable.
  std::string_view ShortKey() const {
    return std::string_view(key).substr(0, key.size() - key_suffix_size);
  }

  std::string TypeName() const { return encoding ? encoding.name() : DTypeName(dtype); }
  // True for weights and moving statistics, which the model computes with.
  bool IsModelState() const { return role == Role::kWeight || role == Role::kMovingStatistic; }
  bool IsOptimizerCounter() const { return role == Role::kCounter && counts_for_optimizer; }
  bool IsOptimizerState() const;
  bool IsGlobalStep() const;
  // Searches the item's key, name and path.
  absl::StatusOr<bool> Matches(const Pattern& pattern) const;
  // Whether `other` has the same shape. Tables may differ in their number of rows.
  bool HasShapeOf(const Item& other) const;
};

// A model's items, in the natural order of their paths. Immutable.
class Inventory {
 public:
  // kEveryKey also includes the object graph, and the second copies in a Keras 3 export.
  enum class Coverage : std::uint8_t { kVariables, kEveryKey };

  explicit Inventory(std::shared_ptr<const Model> model, Coverage coverage = Coverage::kVariables);
  Inventory(const Inventory&) = delete;
  Inventory& operator=(const Inventory&) = delete;
  ~Inventory() = default;

  const Model& model() const { return *model_; }
  const std::shared_ptr<const Model>& shared_model() const { return model_; }
  std::span<const Item> items() const { return items_; }
  size_t size() const { return items_.size(); }
  const Item& operator[](size_t item) const { return items_[item]; }
  const Meaning& MeaningOf(size_t item) const { return model_->meaning(items_[item].tensor); }
  TensorHandle ValuesOf(size_t item) const { return Stored(items_[item].tensor); }
  // Like ValuesOf, but joins all the partitions of a table.
  TensorHandle JoinedValuesOf(size_t item) const;
  TensorHandle Stored(TensorId tensor) const { return {model_->shared_stored(), tensor}; }

  bool has_positional_keys() const { return model_->has_positional_keys(); }
  bool has_values() const { return model_->save().has_values; }

  absl::Status CheckHasValues() const;

  std::optional<size_t> FindKey(std::string_view key) const;
  std::optional<size_t> FindPath(std::string_view path) const;
  // An index of the items' paths and keys, built on first use.
  const NameIndex& names() const;
  // The item's path in the model, as a restore sees it. This is the item's key, unless the key
  // leads through an optimizer.
  std::string_view PlaceOf(size_t item) const;

 private:
  std::shared_ptr<const Model> model_;

  std::vector<Item> items_;
  absl::flat_hash_map<std::string_view, size_t> by_key_;
  absl::flat_hash_map<std::string_view, size_t> by_path_;
  Memo<NameIndex> names_;
};

// Whether `name` is `scope` or is below it, by whole components. The empty scope holds everything.
bool IsInScope(std::string_view name, std::string_view scope);

}  // namespace ckptscope
