#pragma once

#include <span>
#include <vector>

#include <QRectF>

namespace ckptscope::ui {

// Tiles `area` with one rectangle for each weight. Areas are proportional to the weights, and a
// greedy algorithm keeps the rectangles near square. The weights must be positive and in descending
// order.
std::vector<QRectF> squarify(std::span<const double> weights, QRectF area);

}  // namespace ckptscope::ui
