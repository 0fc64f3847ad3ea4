#pragma once

#include <span>
#include <vector>

#include <QRectF>

namespace ckptscope::ui {

// Tiles `area` with a rectangle for each weight, in proportion and as square as a greedy choice
// makes them. The weights must be positive and falling.
std::vector<QRectF> squarify(std::span<const double> weights, QRectF area);

}  // namespace ckptscope::ui
