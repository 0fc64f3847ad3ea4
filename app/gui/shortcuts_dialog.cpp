#include "app/gui/shortcuts_dialog.h"

#include <QDialogButtonBox>
#include <QMenu>
#include <QMenuBar>
#include <QVBoxLayout>

#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

ShortcutsDialog::ShortcutsDialog(const QMenuBar& menus,
                                 const QHash<const QAction*, QStringList>& pagesOf, QWidget* parent)
    : QDialog(parent) {
  setWindowTitle(tr("Keyboard Shortcuts"));
  setAttribute(Qt::WA_DeleteOnClose);
  auto* table = new TextTable(tr("Shortcuts"));
  table->setColumns({tr("Where"), tr("Command"), tr("Keys"), tr("Pages")}, 4);
  QList<QStringList> rows;
  for (const QAction* title : menus.actions()) {
    for (const QAction* action : QMenu::menuInAction(title)->actions()) {
      const QStringList row = {title->iconText(), action->text().remove(u'&'),
                               action->shortcut().toString(QKeySequence::NativeText),
                               pagesOf.value(action, {tr("All")}).join(u", "_s)};
      if (!action->shortcut().isEmpty() && !rows.contains(row)) rows << row;
    }
  }
  rows << QStringList{tr("Filter"), tr("Use a regular expression"), tr("Alt+R")}
       << QStringList{tr("Filter"), tr("Clear the filter"), tr("Esc")}
       << QStringList{tr("Plot"), tr("Zoom, pan, show everything"), tr("+ and −, arrows, Home")}
       << QStringList{tr("Status bar"), tr("Cancel"), tr("Ctrl+.")};
  for (const QStringList& row : std::as_const(rows)) table->addRow(row);
  table->fitColumns();

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  auto* layout = new QVBoxLayout(this);
  layout->addWidget(table);
  layout->addWidget(buttons);
  resize(48 * fontMetrics().height(), 40 * fontMetrics().height());
}

}  // namespace ckptscope::ui
