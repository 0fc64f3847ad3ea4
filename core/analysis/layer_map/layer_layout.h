#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ckptscope {

// Arranges a model's weights as a grid for each stack of repeated blocks: blocks across, and kinds
// of weight down. It is found from the names and sizes alone.
struct LayerLayout {
  struct Weight {
    std::string path;
    int64_t size = 0;  // Its number of values.
  };

  // One kind of weight. A row has a lane for each expert, where a block has many.
  struct Row {
    std::string label;
    int lanes = 1;
  };

  struct Cell {
    uint32_t weight = 0;
    int column = 0;
    int row = 0;
    int lane = 0;
  };

  struct Stack {
    std::string title;
    std::vector<std::string> columns;
    std::vector<Row> rows;
    std::vector<Cell> cells;
  };

  std::vector<Weight> weights;
  std::vector<Stack> stacks;
  // The weights that do not repeat: those that look like inputs, and then the others.
  std::vector<size_t> before;
  std::vector<size_t> after;

  // `weights` should be in the natural order of their paths.
  static LayerLayout Of(std::vector<Weight> weights);

  bool HasSiblings() const;
  // Divides each weight's value by the median of its row. Zero and values that are not finite
  // stay as they are, and a weight with fewer than two siblings gets none.
  std::vector<std::optional<double>> AgainstSiblings(
      std::span<const std::optional<double>> values) const;
};

}  // namespace ckptscope
