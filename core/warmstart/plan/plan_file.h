#pragma once

#include <filesystem>

#include "core/output/input_files.h"
#include "core/warmstart/plan/plan.h"

namespace ckptscope {

// Plans are versioned JSON. In the file, paths start from its folder, so that a project can move.

absl::StatusOr<Plan> ReadPlan(const std::filesystem::path& path);
absl::Status WritePlan(const Plan& plan, const std::filesystem::path& path, InputFiles inputs = {});

// A plan whose one rule is the settings in a file. They are parsed here, so that errors name it.
absl::StatusOr<Plan> ReadSettingsAsPlan(const std::filesystem::path& path);

}  // namespace ckptscope
