#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/analysis/layer_map/layer_layout.h"
#include "core/analysis/layer_map/map_scale.h"
#include "core/compare/history/scalars.h"

namespace ckptscope {

// `values` has one entry for each weight of the layout, and so has `is_marked` unless it is empty.
std::string LayerMapSvg(const LayerLayout& layout, std::span<const std::optional<double>> values,
                        MapScale::Kind kind, const std::vector<bool>& is_marked = {});

// A line over the steps of a run, with a dashed line at `onset`. A value that is not finite is a ✕.
std::string StepPlotSvg(std::span<const ScalarSeries::Point> points, std::optional<int64_t> onset);

}  // namespace ckptscope
