#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace ckptscope {

// Places a layer map's values on a colour bar.
struct MapScale {
  enum class Kind : std::uint8_t {
    kLog,    // Spans the positive values, and at least a factor of ten.
    kRatio,  // From a tenth to ten times, so that small differences stay pale.
    kShare,  // From 0 to 1.
  };

  Kind kind = Kind::kShare;
  double low = 0;
  double high = 1;

  static MapScale Of(Kind kind, std::span<const std::optional<double>> values);

  // From 0 to 1. `value` must be finite.
  double PlaceOf(double value) const;
  // Zero has no place on a log scale, so such a cell is drawn empty.
  bool IsEmptyCell(double value) const { return kind != Kind::kShare && value == 0; }
  std::string Format(double value) const;
};

}  // namespace ckptscope
