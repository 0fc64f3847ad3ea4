#include "app/gui/preferences.h"

#include <algorithm>

namespace ckptscope::ui {
namespace {

QStringList themeNames() { return {u"system"_qs, u"light"_qs, u"dark"_qs}; }

}  // namespace

std::optional<Theme> themeNamed(const QString& name) {
  const qsizetype place = themeNames().indexOf(name);
  return place < 0 ? std::nullopt : std::optional(static_cast<Theme>(place));
}

Theme storedTheme(const QSettings& settings) {
  return themeNamed(settings.value(u"theme"_qs).toString()).value_or(Theme::System);
}

void storeTheme(QSettings& settings, Theme theme) {
  settings.setValue(u"theme"_qs, themeNames().at(static_cast<int>(theme)));
}

QStringList recentPaths(const QSettings& settings) {
  return settings.value(u"recent"_qs).toStringList();
}

void addRecentPath(QSettings& settings, const QString& prefix, const QString& series) {
  constexpr qsizetype kMostKept = 10;
  QStringList paths = recentPaths(settings);
  paths.removeIf([&](const QString& path) {
    return path.startsWith(series) &&
           std::ranges::all_of(path.sliced(series.size()), [](QChar c) { return c.isDigit(); });
  });
  paths.prepend(prefix);
  settings.setValue(u"recent"_qs, QStringList(paths.mid(0, kMostKept)));
}

void clearRecentPaths(QSettings& settings) { settings.remove(u"recent"_qs); }

}  // namespace ckptscope::ui
