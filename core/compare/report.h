#pragma once

#include <span>

#include "core/base/json_writer.h"
#include "core/compare/comparison.h"

namespace ckptscope {

// A comparison for other programs. `outcomes` has one for each of its pairs, and `pairs` are those
// to tell of.

void WriteJsonReport(const Comparison& comparison, std::span<const size_t> pairs,
                     std::span<const PairOutcome> outcomes, const TextSink& sink);
void WriteCsvReport(const Comparison& comparison, std::span<const size_t> pairs,
                    std::span<const PairOutcome> outcomes, const TextSink& sink);

// As JSON or CSV, by the suffix. Neither checkpoint's files are ever replaced.
absl::Status SaveReportAs(const Comparison& comparison, std::span<const size_t> pairs,
                          std::span<const PairOutcome> outcomes, const std::filesystem::path& path);

}  // namespace ckptscope
