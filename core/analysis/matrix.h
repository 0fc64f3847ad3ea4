#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/base/parallel.h"
#include "core/base/work.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Any tensor as a matrix: its last axis gives the columns, and all the others, flattened, the rows.

struct MatrixWindow {
  Extent rows;
  Extent columns;

  bool operator==(const MatrixWindow&) const = default;
};

MatrixWindow WholeMatrix(const Shape& shape);

// The tensor's own index of a cell.
Index IndexOfCell(const Shape& shape, int64_t row, int64_t column);

// A part of the matrix that is small enough to hold.
struct MatrixTile {
  MatrixWindow window;
  std::span<const double> values;  // Row by row; zero where nothing is stored.
  std::vector<bool> gaps;          // Empty if every element is stored.
};

// Which tiles follow each other: those that share rows, or those that share columns.
enum class MatrixAxis : std::uint8_t { kRows, kColumns };

// Streams a window through `body` on every core. The steps that it returns run one at a time, in
// the order asked for. Checksums are not verified, since they cover whole slices.
absl::Status ScanMatrix(const Checkpoint& checkpoint, TensorId tensor, const MatrixWindow& window,
                        MatrixAxis order, const Work& work,
                        absl::FunctionRef<MergeStep(const MatrixTile&)> body);

// An extent cut into parts of one size, of which the last may be short.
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
