#pragma once

#include <cstdint>

#include <QColor>
#include <QPalette>

namespace ckptscope::ui {

enum class Theme : std::uint8_t { System, Light, Dark };

void applyTheme(Theme theme);

bool isDark(const QPalette& palette);

// Interpolates between two colours: a `share` of 0 gives `from`, and 1 gives `to`.
QColor mix(const QColor& from, const QColor& to, double share);

// Black or white, whichever reads better on `background`.
QColor inkOn(const QColor& background);

// The colours that carry meaning. They stay distinct with the common kinds of colour blindness.
struct Colors {
  explicit Colors(const QPalette& palette);

  // A repeating palette for telling adjacent items apart.
  QColor category(size_t number) const;
  // Stronger colours, for points and lines. Beyond about eight, a label must tell them apart too.
  static constexpr size_t kGroupColors = 16;
  QColor group(size_t number) const;

  bool dark;
  QColor data;
  QColor negative;
  QColor positive;
  QColor nan;
  QColor infinity;
  QColor error;
  QColor warning;
  QColor quiet;
  QColor rule;
  QColor absent;
};

}  // namespace ckptscope::ui
