#pragma once

#include <functional>
#include <vector>

#include <QStringList>

#include "core/analysis/plots/histogram.h"
#include "core/tensor/shape.h"

namespace ckptscope::ui {

// The positions and labels of an axis's ticks.
struct Ticks {
  // Returns the positions for the visible range. If null, the ticks are at round numbers.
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
  Interval limits{0, 1};  // The initial view, and the bounds for zooming and panning.
  Ticks ticks = Ticks::numbers();
  double narrowestView = 0;  // Zero if the axis cannot be zoomed.
  bool reversed = false;
};

// Returns an axis with one index for each name. It labels only as many indices as stay readable.
Axis namesAxis(const QStringList& names, Qt::Orientation orientation);

// On an axis of indices, each index is the middle of its cell.
Interval spanOf(Extent indices);
// Returns the indices of `all` that are at least partly in view.
Extent indicesIn(Interval view, Extent all);

}  // namespace ckptscope::ui
