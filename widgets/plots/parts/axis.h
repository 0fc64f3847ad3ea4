#pragma once

#include <functional>
#include <vector>

#include <QStringList>

#include "core/analysis/plots/histogram.h"
#include "core/tensor/shape.h"

namespace ckptscope::ui {

// Where an axis has its ticks, and what they say.
struct Ticks {
  // Given what is in view. By default, round numbers.
  std::function<std::vector<double>(Interval)> places;
  std::function<QString(double)> text;
  bool wholeNumbers = false;

  static Ticks numbers();
  static Ticks indices();
  static Ticks counts();
  // For an axis whose coordinate is a decimal logarithm.
  static Ticks powersOfTen();
};

struct Axis {
  QString label;
  Interval limits{0, 1};  // The view starts as this, and never leaves it.
  Ticks ticks = Ticks::numbers();
  double narrowestView = 0;  // Zero if it cannot be zoomed.
  bool reversed = false;
};

// An index for each name. As many are written out as can be read.
Axis namesAxis(const QStringList& names, Qt::Orientation orientation);

// On an axis of indices, each index is the middle of its cell.
Interval spanOf(Extent indices);
// Those of `all` that are at least partly in view.
Extent indicesIn(Interval view, Extent all);

}  // namespace ckptscope::ui
