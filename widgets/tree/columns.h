#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <QString>

#include "core/analysis/statistics/statistics.h"
#include "core/model/meaning.h"
#include "core/model/names/name_tree.h"

namespace ckptscope::ui {

enum class Column : std::uint8_t {
  Name,
  Shape,
  Type,
  Size,
  Parameters,
  Spread,
  Mean,
  Std,
  Min,
  Max,
  L2,
  Zeros,
  NonFinite,
  Role
};

// The data for one row of the tree.
struct RowFacts {
  const NameTree::Node& node;
  const TensorInfo* tensor;  // Null for a plain scope.
  const Statistics*
      statistics;  // Null until computed, or if unreadable. A scope's cover its weights.
  const Meaning* meaning = nullptr;
  int64_t weights = 0;                       // At or below the node.
  std::unique_ptr<const Statistics> pooled;  // Owns the statistics of a scope.
};

// The complete definition of a column.
struct ColumnSpec {
  const char* id;  // The column's key in the settings.
  QString title;
  QString toolTip;
  int width;  // In digits.
  bool isShownAtFirst;
  bool isNumber;
  bool needsStatistics;
  QString (*text)(const RowFacts&, Precision);
  double (*sortKey)(const RowFacts&);  // NaN if the row has no key.
};

// "trainable weight", "Adam slot m".
QString roleText(const Meaning& meaning);

// In the order of Column.
std::span<const ColumnSpec> columnSpecs();

}  // namespace ckptscope::ui
