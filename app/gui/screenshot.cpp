#include "app/gui/screenshot.h"

#include <QEventLoop>
#include <QImageWriter>
#include <QTimer>
#include <QWidget>

#include "widgets/jobs/job.h"

namespace ckptscope::ui {

void waitUntilSettled(const JobRunner& runner) {
  QEventLoop loop;
  QTimer quiet;
  quiet.start(250);
  QObject::connect(&runner, &JobRunner::jobStarted, &quiet, qOverload<>(&QTimer::start));
  QObject::connect(&quiet, &QTimer::timeout, &loop, [&, wasIdle = false]() mutable {
    // Twice in a row, so that what the last result brings has been drawn.
    if (std::exchange(wasIdle, runner.isIdle()) && wasIdle) loop.quit();
  });
  loop.exec();
}

QString saveScreenshot(QWidget& window, const QString& path) {
  QImageWriter writer(path, "PNG");
  if (writer.write(window.grab().toImage())) return {};
  return QWidget::tr("cannot write %1: %2").arg(path, writer.errorString());
}

}  // namespace ckptscope::ui
