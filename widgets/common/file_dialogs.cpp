#include "widgets/common/file_dialogs.h"

#include <algorithm>

#include <QFileDialog>
#include <QRegularExpression>

#include "widgets/common/controls.h"

namespace ckptscope::ui {
namespace {

QString safeFileName(QString subject) {
  static const QRegularExpression kUnsafe(uR"([^\w-]+)"_qs,
                                          QRegularExpression::UseUnicodePropertiesOption);
  return subject.replace(kUnsafe, u"_"_qs).left(80);
}

bool mayReplace(QWidget* parent, const QString& title, const QString& path) {
  return ask(parent, title, QFileDialog::tr("%1 already exists. Replace it?").arg(path),
             QMessageBox::Yes | QMessageBox::No) == QMessageBox::Yes;
}

}  // namespace

QString askForNewFile(QWidget* parent, const QString& title, const QString& subject,
                      const std::vector<FileKind>& kinds) {
  QStringList filters;
  for (const FileKind& kind : kinds) filters << u"%1 (*.%2)"_qs.arg(kind.description, kind.suffix);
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
  // The dialog has not asked about this name.
  path += u'.' + kinds[std::max<qsizetype>(0, filters.indexOf(dialog.selectedNameFilter()))].suffix;
  return !QFileInfo::exists(path) || mayReplace(parent, title, path) ? path : QString();
}

}  // namespace ckptscope::ui
