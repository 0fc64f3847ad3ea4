#pragma once

#include <QString>

class QWidget;

namespace ckptscope::ui {

class JobRunner;

// Runs the event loop until no job is at work and none has started for a while, since results lead
// to further jobs.
void waitUntilSettled(const JobRunner& runner);

// Returns the error, or nothing.
QString saveScreenshot(QWidget& window, const QString& path);

}  // namespace ckptscope::ui
