#pragma once

#include <QWidget>

#include "widgets/start/samples.h"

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
  void sampleChosen(const ckptscope::ui::Sample& sample);

 private:
  QStringList m_recentPaths;
  LinkList* m_recent;
  QLabel* m_noRecent;
};

}  // namespace ckptscope::ui
