#pragma once

#include <optional>

#include <QSettings>
#include <QStringList>

#include "widgets/common/theme.h"

namespace ckptscope::ui {

// "system", "light" or "dark".
std::optional<Theme> themeNamed(const QString& name);

Theme storedTheme(const QSettings& settings);
void storeTheme(QSettings& settings, Theme theme);

// Newest first.
QStringList recentPaths(const QSettings& settings);
// The new path replaces other saves of the same run, which share its `series`.
void addRecentPath(QSettings& settings, const QString& prefix, const QString& series);
void clearRecentPaths(QSettings& settings);

}  // namespace ckptscope::ui
