#pragma once

#include <QWidget>

class QLabel;

namespace ckptscope::ui {

class LinkList;

// What the window shows when nothing is open.
class StartPage : public QWidget {
  Q_OBJECT

 public:
  explicit StartPage(const QList<QAction*>& openActions, QWidget* parent = nullptr);

  void setRecent(const QStringList& paths);

 Q_SIGNALS:
  void pathChosen(const QString& path);

 private:
  QStringList m_recentPaths;
  LinkList* m_recent;
  QLabel* m_noRecent;
};

}  // namespace ckptscope::ui
