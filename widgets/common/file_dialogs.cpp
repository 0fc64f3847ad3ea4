#include "widgets/common/file_dialogs.h"

#include <algorithm>

#include <QFileDialog>
#include <QRegularExpression>

#include "core/model/format.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

QString safeFileName(QString subject) {
  static const QRegularExpression kUnsafe(uR"([^\w-]+)"_s,
                                          QRegularExpression::UseUnicodePropertiesOption);
  return subject.replace(kUnsafe, u"_"_s).left(80);
}

bool mayReplace(QWidget* parent, const QString& title, const QString& path) {
  return ask(parent, title, QFileDialog::tr("%1 already exists. Replace it?").arg(path),
             QMessageBox::Yes | QMessageBox::No) == QMessageBox::Yes;
}

}  // namespace

QString askForNewFile(QWidget* parent, const QString& title, const QString& subject,
                      const std::vector<FileKind>& kinds) {
  QStringList filters;
  for (const FileKind& kind : kinds) filters << u"%1 (*.%2)"_s.arg(kind.description, kind.suffix);
  QFileDialog dialog(parent, title);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setNameFilters(filters);
  dialog.selectFile(safeFileName(subject) + u'.' + kinds.front().suffix);
  if (dialog.exec() != QDialog::Accepted) return {};

  QString path = dialog.selectedFiles().value(0);
  const auto isNamed = [&](const FileKind& kind) {
    return path.endsWith(u'.' + kind.suffix, Qt::CaseInsensitive);
  };
  if (std::ranges::any_of(kinds, isNamed)) return path;
  // The dialog has not confirmed overwriting the name with the suffix added.
  path += u'.' + kinds[std::max<qsizetype>(0, filters.indexOf(dialog.selectedNameFilter()))].suffix;
  return !QFileInfo::exists(path) || mayReplace(parent, title, path) ? path : QString();
}

QString askForCheckpointFile(QWidget* parent, const QString& title, const QString& folder) {
  QStringList filters;
  QStringList allPatterns;
  for (const Format* format : KnownFormats()) {
    QStringList patterns;
    for (const std::string_view pattern : format->file_patterns) patterns << displayText(pattern);
    if (!patterns.isEmpty())
      filters << u"%1 (%2)"_s.arg(displayText(format->title), patterns.join(u' '));
    allPatterns << patterns;
  }
  filters.prepend(QFileDialog::tr("All checkpoints (%1)").arg(allPatterns.join(u' ')));
  filters << QFileDialog::tr("All files (*)");
  return QFileDialog::getOpenFileName(parent, title, folder, filters.join(u";;"_s), nullptr,
                                      QFileDialog::HideNameFilterDetails);
}

}  // namespace ckptscope::ui
