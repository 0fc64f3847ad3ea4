#pragma once

#include <filesystem>

#include "core/output/input_files.h"
#include "core/warmstart/plan/plan.h"

namespace ckptscope {

// Plans are versioned JSON. Paths are relative to the plan file's folder, so that a project can
// move.

absl::StatusOr<Plan> ReadPlan(const std::filesystem::path& path);
absl::Status WritePlan(const Plan& plan, const std::filesystem::path& path, InputFiles inputs = {});

// Returns a plan whose only rule is the settings in a file. The settings are parsed here, so that
// errors name the file.
absl::StatusOr<Plan> ReadSettingsAsPlan(const std::filesystem::path& path);

}  // namespace ckptscope
