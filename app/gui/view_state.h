#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <QSettings>
#include <QString>
#include <QStringList>

#include "widgets/common/page.h"

namespace ckptscope::ui {

// What the window shows, as far as a command line can say it.
struct ViewState {
  std::filesystem::path path;
  PageId page = PageId::Browse;
  std::filesystem::path second;  // B, the overlaid run, or the target of a warm start.
  std::string selected;
  QString tab;  // Empty for the first.

  // A line for a POSIX shell that opens this view.
  QString commandLine() const;

  // An empty path means that nothing is open, and clears what was stored.
  void store(QSettings& settings) const;
  static std::optional<ViewState> stored(const QSettings& settings);
};

// The values of --page, in the order of PageId.
QStringList pageNames();

}  // namespace ckptscope::ui
