#pragma once

#include <QString>

class QWidget;

namespace ckptscope::ui {

class JobRunner;

// Runs the event loop until no job is running and none has started for a while, since one job's
// result can start more jobs.
void waitUntilSettled(const JobRunner& runner);

// Returns the error message, or an empty string on success.
QString saveScreenshot(QWidget& window, const QString& path);

}  // namespace ckptscope::ui
