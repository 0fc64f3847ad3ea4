#pragma once

#include <QDialog>

class QMenuBar;

namespace ckptscope::ui {

// Lists the keys of every command in the menus, on any page, and the keys of plots and filters.
class ShortcutsDialog : public QDialog {
  Q_OBJECT

 public:
  ShortcutsDialog(const QMenuBar& menus, QWidget* parent);
};

}  // namespace ckptscope::ui
