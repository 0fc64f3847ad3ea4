#pragma once

#include <QDialog>
#include <QHash>

class QMenuBar;

namespace ckptscope::ui {

// Lists the keys of every command in the menus, on any page, and the keys of plots and filters.
class ShortcutsDialog : public QDialog {
  Q_OBJECT

 public:
  // `pagesOf` lacks the commands that work on every page.
  ShortcutsDialog(const QMenuBar& menus, const QHash<const QAction*, QStringList>& pagesOf,
                  QWidget* parent);
};

}  // namespace ckptscope::ui
