#pragma once

#include "core/compare/history/history.h"
#include "summary.pb.h"

namespace ckptscope {

// A summary as a message, and as the bytes of its file.

constexpr std::string_view kSummarySuffix = ".summary";

// Fails if the bytes are damaged, or are of another version.
absl::StatusOr<stored::Summary> ParseSummary(const std::string& bytes);
absl::StatusOr<stored::Summary> ReadSummary(const Address& file);
std::string BytesOfSummary(const stored::Summary& summary);

// These fill in all but the marks. `statistics` has a result for each stored tensor.
stored::Summary SummaryOf(const Snapshot& snapshot);
void AddTensors(const Model& model, std::span<const absl::StatusOr<Statistics>> statistics,
                stored::Summary& summary);

Snapshot SnapshotIn(const stored::Summary& summary, const Save& save);
absl::StatusOr<Statistics> StatisticsIn(const stored::Summary& summary,
                                        const stored::Summary::Tensor& tensor);
// What is wrong with the save, or else with its first damaged tensor.
absl::Status DamageIn(const stored::Summary& summary);

}  // namespace ckptscope
