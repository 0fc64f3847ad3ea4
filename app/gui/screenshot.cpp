#include "app/gui/screenshot.h"

#include <QBuffer>
#include <QEventLoop>
#include <QTimer>
#include <QWidget>

#include "core/output/output.h"
#include "widgets/common/text.h"
#include "widgets/jobs/job.h"

namespace ckptscope::ui {

void waitUntilSettled(const JobRunner& runner) {
  QEventLoop loop;
  QTimer quiet;
  quiet.start(250);
  QObject::connect(&runner, &JobRunner::jobStarted, &quiet, qOverload<>(&QTimer::start));
  QObject::connect(&quiet, &QTimer::timeout, &loop, [&, wasIdle = false]() mutable {
    // Wait for two idle ticks in a row, so that the last result has been drawn.
    if (std::exchange(wasIdle, runner.isIdle()) && wasIdle) loop.quit();
  });
  loop.exec();
}

QString saveScreenshot(QWidget& window, const QString& path) {
  QBuffer png;
  window.grab().save(&png, "PNG");
  return errorText(WriteOutput(toPath(path), png.data().toStdString()));
}

}  // namespace ckptscope::ui
