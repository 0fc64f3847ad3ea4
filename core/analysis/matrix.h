#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/base/parallel.h"
#include "core/base/work.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// A rectangle of a tensor viewed as a matrix. The last axis gives the columns, and the other axes,
// flattened, give the rows.

struct MatrixWindow {
  Extent rows;
  Extent columns;

  bool operator==(const MatrixWindow&) const = default;
};

MatrixWindow WholeMatrix(const Shape& shape);

// Converts a row and column of the matrix to an index into the tensor.
Index IndexOfCell(const Shape& shape, int64_t row, int64_t column);

// A part of the matrix that fits in memory.
struct MatrixTile {
  MatrixWindow window;
  std::span<const double> values;  // Row by row; zero where nothing is stored.
  std::vector<bool> gaps;          // Empty if every element is stored.
};

// The order of a scan: tiles that share rows are consecutive, or tiles that share columns are.
enum class MatrixAxis : std::uint8_t { kRows, kColumns };

// Calls `body` for each tile of the window, in parallel. The merge steps that `body` returns run
// one at a time, in the given order. Checksums are not verified, since they cover whole slices.
absl::Status ScanMatrix(const Checkpoint& checkpoint, TensorId tensor, const MatrixWindow& window,
                        MatrixAxis order, const Work& work,
                        absl::FunctionRef<MergeStep(const MatrixTile&)> body);

// An extent divided into equal parts. The last part may be shorter.
class Division {
 public:
  Division() = default;
  static Division OfSize(Extent whole, int64_t part_size) { return {whole, part_size}; }
  static Division IntoAtMost(Extent whole, int64_t parts);

  Extent whole() const { return whole_; }
  int64_t part_size() const { return part_size_; }
  int64_t count() const;
  Extent Part(int64_t number) const;
  int64_t PartOf(int64_t position) const { return (position - whole_.start) / part_size_; }

 private:
  Division(Extent whole, int64_t part_size) : whole_(whole), part_size_(part_size) {}

  Extent whole_;
  int64_t part_size_ = 1;
};

}  // namespace ckptscope
