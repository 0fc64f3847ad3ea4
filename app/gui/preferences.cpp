#include "app/gui/preferences.h"

#include <algorithm>

#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

QStringList themeNames() { return {u"system"_s, u"light"_s, u"dark"_s}; }

}  // namespace

std::optional<Theme> themeNamed(const QString& name) {
  const qsizetype place = themeNames().indexOf(name);
  return place < 0 ? std::nullopt : std::optional(static_cast<Theme>(place));
}

Theme storedTheme(const QSettings& settings) {
  return themeNamed(settings.value(u"theme"_s).toString()).value_or(Theme::System);
}

void storeTheme(QSettings& settings, Theme theme) {
  settings.setValue(u"theme"_s, themeNames().at(static_cast<int>(theme)));
}

QStringList recentPaths(const QSettings& settings) {
  return settings.value(u"recent"_s).toStringList();
}

void addRecentPath(QSettings& settings, const QString& prefix, const QString& series) {
  constexpr qsizetype kMostKept = 10;
  QStringList paths = recentPaths(settings);
  paths.removeIf([&](const QString& path) {
    return path.startsWith(series) &&
           std::ranges::all_of(path.sliced(series.size()), [](QChar c) { return c.isDigit(); });
  });
  paths.prepend(prefix);
  settings.setValue(u"recent"_s, QStringList(paths.mid(0, kMostKept)));
}

void clearRecentPaths(QSettings& settings) { settings.remove(u"recent"_s); }

}  // namespace ckptscope::ui
