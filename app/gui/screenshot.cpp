#include "app/gui/screenshot.h"

#include <QBuffer>
#include <QEventLoop>
#include <QTimer>
#include <QWidget>

#include "core/model/locate.h"
#include "core/output/output.h"
#include "core/storage/storage.h"
#include "core/warmstart/plan/plan_file.h"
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

QString saveScreenshot(QWidget& window, const QString& path, InputFiles inputs) {
  QBuffer png;
  window.grab().save(&png, "PNG");
  return errorText(WriteOutput(toPath(path), png.data().toStdString(), std::move(inputs)));
}

InputFiles filesOf(std::vector<std::filesystem::path> checkpoints,
                   const std::filesystem::path& plan) {
  InputFiles inputs;
  inputs.Add(plan);
  if (const absl::StatusOr<Plan> read = ReadPlan(plan); read.ok()) {
    checkpoints.insert(checkpoints.end(), read->sources.begin(), read->sources.end());
    checkpoints.push_back(read->target);
  }
  for (const std::filesystem::path& path : checkpoints) {
    // A file that does not open is still the user's.
    if (!IsFolder(path)) inputs.Add(path);
    const Location location = Locate(path).value_or(Location());
    for (const Save& save : location.saves) inputs.Add(save);
  }
  return inputs;
}

}  // namespace ckptscope::ui
