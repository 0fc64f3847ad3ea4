#include "core/analysis/layer_map/weight_figures.h"

#include <algorithm>
#include <cmath>

namespace ckptscope {
namespace {

double RootMeanSquare(const Figures& figures) { return std::hypot(figures.mean, figures.std); }

std::optional<double> AdamUpdateOf(const Statistics* m, const Statistics* v) {
  if (m == nullptr || v == nullptr) return std::nullopt;
  if (m->non_finite() + v->non_finite() > 0) return NAN;
  if (!m->figures || !v->figures) return std::nullopt;
  return v->figures->mean > 0 ? RootMeanSquare(*m->figures) / std::sqrt(v->figures->mean) : 0;
}

}  // namespace

std::optional<double> WeightFacts::Get(WeightFigure figure) const {
  if (values == nullptr) return std::nullopt;
  if (values->non_finite() > 0) return NAN;
  if (!values->figures) return std::nullopt;
  switch (figure) {
    case WeightFigure::kScale:
      return RootMeanSquare(*values->figures);
    case WeightFigure::kLargest:
      return std::max(-values->figures->min, values->figures->max);
    case WeightFigure::kZeros:
      return static_cast<double>(values->zeros) / static_cast<double>(values->count);
    case WeightFigure::kDeadUnits:
      return dead_share;
    case WeightFigure::kAdamUpdate:
      return AdamUpdateOf(m, v);
  }
  return std::nullopt;
}

}  // namespace ckptscope
