#pragma once

#include <QListWidget>

namespace ckptscope::ui {

// A list of things to open with one click or Enter, each a title above a quieter line.
class LinkList : public QListWidget {
  Q_OBJECT

 public:
  explicit LinkList(const QString& name, QWidget* parent = nullptr);

  void addLink(const QString& title, const QString& detail);

 Q_SIGNALS:
  void chosen(int row);

 protected:
  void keyPressEvent(QKeyEvent* event) override;
};

}  // namespace ckptscope::ui
