#pragma once

#include <span>

#include "core/base/json_writer.h"
#include "core/compare/comparison.h"

namespace ckptscope {

// These write a machine-readable report of `pairs`. `outcomes` has an entry for every pair of the
// comparison.

void WriteJsonReport(const Comparison& comparison, std::span<const size_t> pairs,
                     std::span<const PairOutcome> outcomes, const TextSink& sink);
void WriteCsvReport(const Comparison& comparison, std::span<const size_t> pairs,
                    std::span<const PairOutcome> outcomes, const TextSink& sink);

// Writes JSON or CSV, depending on the suffix. Never overwrites a file of either checkpoint.
absl::Status SaveReportAs(const Comparison& comparison, std::span<const size_t> pairs,
                          std::span<const PairOutcome> outcomes, const std::filesystem::path& path);

}  // namespace ckptscope
