#include "widgets/plots/parts/squarify.h"

#include <algorithm>
#include <numeric>

namespace ckptscope::ui {

std::vector<QRectF> squarify(std::span<const double> weights, QRectF area) {
  std::vector<QRectF> tiles;
  double left = std::reduce(weights.begin(), weights.end());
  while (!weights.empty() && !area.isEmpty()) {
    // Add tiles to a strip along the shorter side while that improves the strip's worst aspect
    // ratio.
    const bool isTall = area.height() > area.width();
    const QRectF wide = isTall ? area.transposed() : area;
    const auto thickness = [&](double sum) { return wide.width() * std::min(1.0, sum / left); };
    const auto worstRatio = [&](size_t count, double sum) {
      const double length = wide.height() / sum;
      return std::max(weights[0] * length / thickness(sum),
                      thickness(sum) / (weights[count - 1] * length));
    };
    size_t count = 1;
    double sum = weights[0];
    while (count < weights.size() &&
           worstRatio(count + 1, sum + weights[count]) <= worstRatio(count, sum)) {
      sum += weights[count++];
    }

    double along = 0;
    for (const double weight : weights.first(count)) {
      const double length = wide.height() * weight / sum;
      tiles.push_back(isTall ? QRectF(area.left() + along, area.top(), length, thickness(sum))
                             : QRectF(area.left(), area.top() + along, thickness(sum), length));
      along += length;
    }
    isTall ? area.setTop(area.top() + thickness(sum)) : area.setLeft(area.left() + thickness(sum));
    left -= sum;
    weights = weights.subspan(count);
  }
  tiles.resize(tiles.size() + weights.size());
  return tiles;
}

}  // namespace ckptscope::ui
