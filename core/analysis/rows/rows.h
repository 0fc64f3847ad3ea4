#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/base/parallel.h"
#include "core/base/work.h"
#include "core/labels/labels.h"
#include "core/model/model.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// Verifies the checksums of all tensors of the variable.
absl::Status VerifyVariable(const Model& model, VariableId variable, const Work& work);

// Consecutive rows that fit in memory.
struct RowBlock {
  Extent rows;
  int64_t dim = 0;
  std::vector<double> values;  // NaN where nothing is stored.

  std::span<const double> Row(int64_t row) const {
    return std::span(values).subspan((row - rows.start) * dim, dim);
  }
};

// Views a keyed table, or a tensor's first axis, as rows with ids. A tensor's ids are its row
// numbers. Cheap to copy and thread-safe.
class Rows {
 public:
  // Sorted by the names of the columns' tensors.
  enum class Column : std::uint8_t { kFreqs, kIds, kValues, kVersions };

  static constexpr int64_t kWidest = 1 << 20;

  static bool CanView(const Model& model, VariableId variable);
  // The variable must pass CanView, or be a keyed table whose values are never read.
  Rows(const Model& model, VariableId variable);

  int64_t count() const { return count_; }
  int64_t dim() const { return dim_; }
  bool is_keyed() const { return Has(Column::kIds); }
  bool has_text_ids() const { return is_keyed() && InfoOf(Column::kIds).dtype == DType::kString; }

  // Each column is a tensor of columns(), joined across partitions.
  bool Has(Column column) const { return TensorOf(column).has_value(); }
  std::optional<TensorId> TensorOf(Column column) const;
  const std::shared_ptr<const Checkpoint>& columns() const { return columns_; }
  TensorHandle HandleOf(Column column) const { return {columns_, TensorOf(column).value()}; }
  const TensorInfo& InfoOf(Column column) const {
    return columns_->tensor(TensorOf(column).value());
  }

  absl::StatusOr<RowBlock> Read(Extent rows) const;
  absl::StatusOr<std::vector<std::string>> IdsOf(Extent rows) const;
  // The column must exist. String ids are returned as hashes.
  absl::StatusOr<std::vector<int64_t>> IntegersOf(Column column, Extent rows) const;
  absl::StatusOr<std::string> IdOf(int64_t row) const;

  // If several rows have the id, returns the last, which is the row that a restore keeps.
  absl::StatusOr<std::optional<int64_t>> Find(const std::string& id, const Work& work = {}) const;
  // Returns the rows with the id, in order. If there are many, returns only the last few.
  absl::StatusOr<std::vector<int64_t>> FindAll(const std::string& id, const Work& work = {}) const;

  // Calls `body` on runs of rows, in parallel, and runs the returned merge steps in order. With
  // `reads_values`, the runs are short enough for Read.
  absl::Status ForEachRun(bool reads_values, const Work& work,
                          absl::FunctionRef<absl::StatusOr<MergeStep>(Extent)> body) const;

 private:
  std::shared_ptr<const Checkpoint> columns_;
  int64_t count_ = 0;
  int64_t dim_ = 0;
};

// Reads a label file for these rows.
absl::StatusOr<LabelsPtr> ReadLabelsOf(const Rows& rows, const std::filesystem::path& file);

// The variable's label file, if the run's projector configuration names one.
absl::StatusOr<std::optional<std::filesystem::path>> ProjectorFileOf(const Model& model,
                                                                     VariableId variable);

}  // namespace ckptscope
