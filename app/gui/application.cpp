#include "app/gui/application.h"

#include "core/base/status.h"

namespace ckptscope::ui {

bool Application::notify(QObject* receiver, QEvent* event) {
  try {
    return QApplication::notify(receiver, event);
  } catch (...) {
    // Queue the signal, since the failed handler may have been painting.
    QMetaObject::invokeMethod(
        this, [this, why = CaughtException()] { Q_EMIT handlerFailed(why); }, Qt::QueuedConnection);
    return false;
  }
}

}  // namespace ckptscope::ui
