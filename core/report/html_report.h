#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "core/base/work.h"
#include "core/compare/comparison.h"
#include "core/compare/history/history.h"
#include "core/model/model.h"

namespace ckptscope {

// Each writes one HTML page that needs no other file: the verdict, the findings, the layer map and
// the main plots. They read every value of the checkpoints that they check.
absl::Status WriteCheckpointReport(const Model& model, const std::filesystem::path& path,
                                   const Work& work);
absl::Status WriteComparisonReport(const Comparison& comparison, std::optional<double> tolerance,
                                   const std::filesystem::path& path, const Work& work);
// Checks the run's first bad save, or else its latest.
absl::Status WriteRunReport(const History& history, const std::filesystem::path& path,
                            const Work& work);

}  // namespace ckptscope
