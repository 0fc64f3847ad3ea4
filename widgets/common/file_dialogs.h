#pragma once

#include <vector>

#include <QString>

class QWidget;

namespace ckptscope::ui {

struct FileKind {
  QString description;
  QString suffix;
};

// Returns a path that ends in one of the suffixes, or an empty string if the user cancels.
// `subject` can be any text; the suggested file name is derived from it.
QString askForNewFile(QWidget* parent, const QString& title, const QString& subject,
                      const std::vector<FileKind>& kinds);

// Asks for any file of a checkpoint, and offers a filter for each format. Empty if the user
// cancels.
QString askForCheckpointFile(QWidget* parent, const QString& title, const QString& folder);

}  // namespace ckptscope::ui
