#pragma once

#include <filesystem>
#include <vector>

#include <QString>

#include "core/output/input_files.h"

class QWidget;

namespace ckptscope::ui {

class JobRunner;

// Runs the event loop until no job is running and none has started for a while, since one job's
// result can start more jobs.
void waitUntilSettled(const JobRunner& runner);

// Returns the error message, or an empty string on success.
QString saveScreenshot(QWidget& window, const QString& path, InputFiles inputs);

// The files of the checkpoints and the plan that were named on the command line.
InputFiles filesOf(std::vector<std::filesystem::path> checkpoints,
                   const std::filesystem::path& plan);

}  // namespace ckptscope::ui
