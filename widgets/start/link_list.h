#pragma once

#include <QListWidget>

namespace ckptscope::ui {

// A list of links that open with one click or Enter. Each has a title above a muted line of detail.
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
