#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/inventory.h"
#include "core/tensor/layout.h"

namespace ckptscope {

// Frameworks store one layer in different ways. Each variable is therefore described in one usual
// form: PyTorch's names and axes, with an attention's query, key and value apart.
struct UsualForm {
  std::string layer;  // It ends in a slash, unless it is empty.
  // One for each part. A fused variable has several, which are equal runs of its rows.
  std::vector<std::string> words;
  Shape part_shape;
  LayoutSteps to_usual;
  LayoutSteps from_usual;
  bool is_sum = false;  // Instead, the variable is the sum of its parts, as an LSTM's one bias is.
};

struct VariablePart {
  size_t item = 0;
  size_t number = 0;
};

// How to make a variable from those of a checkpoint with another layout.
struct Conversion {
  struct Piece {
    size_t item = 0;
    LayoutSteps steps;     // They lead to the usual form.
    bool is_zero = false;  // Only the shape counts, since another piece has the whole of a sum.
  };

  std::vector<Piece> pieces;  // They are stacked, or else added.
  bool is_sum = false;
  LayoutSteps after;
  Shape shape;

  // The source's axes in their new order. Empty unless that is all that changes.
  Shape Axes() const;
  // Such as "transposed" or "joined from 3".
  std::string Summary() const;
};
using ConversionPtr = std::shared_ptr<const Conversion>;

// The usual form of each item. The inventory must outlive it.
class Layouts {
 public:
  explicit Layouts(const Inventory& items);

  const Inventory& items() const { return *items_; }
  const UsualForm& operator[](size_t item) const { return forms_[item]; }
  // The weights and moving statistics among `items`, in the order in which a program made them.
  std::vector<size_t> InCreationOrder(std::vector<size_t> items) const;

  // Whether any name shows how the side stores its kernels.
  bool is_known() const { return is_known_; }
  // As HaveOtherLayouts.
  bool IsOtherThan(const Layouts& other) const { return leaning_ * other.leaning_ < 0; }

 private:
  const Inventory* items_;
  int leaning_;
  bool is_known_ = false;
  std::vector<UsualForm> forms_;
};

// `parts` has one part of `from` for each part of the item of `to`. Null if the values can be
// copied as they are, or if no conversion would make them fit.
ConversionPtr ConversionOf(const Layouts& from, std::span<const VariablePart> parts,
                           const Layouts& to, size_t item);
// The same, from the whole of one item.
ConversionPtr ConversionOf(const Layouts& from, size_t origin, const Layouts& to, size_t item);

// For the matrix of a dense layer that follows a flatten of so many channels, which TensorFlow puts
// last and PyTorch first. Null if the conversion is not of such a matrix.
ConversionPtr WithChannelsMoved(const Conversion& conversion, int64_t channels);

// Whether one side has only TensorFlow's kernels, and the other only PyTorch's.
bool HaveOtherLayouts(const Inventory& a, const Inventory& b);

}  // namespace ckptscope
