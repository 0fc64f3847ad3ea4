#pragma once

#include <vector>

#include <QString>

class QWidget;

namespace ckptscope::ui {

struct FileKind {
  QString description;
  QString suffix;
};

// Returns a path that ends in one of the suffixes, or nothing if the user backs out. `subject` is
// any text, from which a safe name is suggested.
QString askForNewFile(QWidget* parent, const QString& title, const QString& subject,
                      const std::vector<FileKind>& kinds);

}  // namespace ckptscope::ui
