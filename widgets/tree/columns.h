#pragma once

#include <cstdint>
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

// What is known of one row of the tree.
struct RowFacts {
  const NameTree::Node& node;
  const TensorInfo* tensor;      // Null for a mere scope.
  const Statistics* statistics;  // Null until computed, or if unreadable.
  const Meaning* meaning = nullptr;
};

// A column is defined here and nowhere else.
struct ColumnSpec {
  const char* id;  // As the settings name it.
  QString title;
  QString toolTip;
  int width;  // In digits.
  bool isShownAtFirst;
  bool isNumber;
  bool needsStatistics;
  QString (*text)(const RowFacts&, Precision);
  double (*sortKey)(const RowFacts&);  // NaN if the row has none.
};

// "trainable weight", "Adam slot m".
QString roleText(const Meaning& meaning);

// In the order of Column.
std::span<const ColumnSpec> columnSpecs();

}  // namespace ckptscope::ui
