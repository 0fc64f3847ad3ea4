#pragma once

#include <absl/status/status.h>

#include <QApplication>

namespace ckptscope::ui {

// Catches exceptions from event handlers, so that the program keeps running and unsaved steps are
// not lost.
class Application : public QApplication {
  Q_OBJECT

 public:
  using QApplication::QApplication;

  bool notify(QObject* receiver, QEvent* event) override;

 Q_SIGNALS:
  void handlerFailed(const absl::Status& why);
};

}  // namespace ckptscope::ui
