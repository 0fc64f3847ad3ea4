#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/statistics/statistics.h"
#include "core/model/model.h"

namespace ckptscope {

enum class Severity : std::uint8_t { kError, kWarning, kNote };

std::string_view SeverityName(Severity severity);

// The view that shows a finding best, if it has no cell or row to go to.
enum class Evidence : std::uint8_t { kDistribution, kHeatMap, kUnitNorms, kOptimizer };

// Something that is wrong with a checkpoint, or worth knowing.
struct Finding {
  std::string kind;  // For scripts, such as "non_finite".
  Severity severity = Severity::kError;
  std::string subject;  // A key, a table or a file.
  std::string message;
  std::string advice;  // What the finding means for training, and what to do.
  // The location of the problem, where there is one.
  std::optional<TensorId> tensor;
  std::optional<Index> first_cell;
  std::vector<std::string> ids;  // The ids of the first affected rows, or all affected units.
  std::optional<Evidence> evidence;
};

struct CheckOptions {
  size_t most_ids = 100;
  // For each stored tensor, its statistics if they are known already. May be empty.
  std::vector<std::shared_ptr<const absl::StatusOr<Statistics>>> known;
  // Is given the share of dead units of each matrix whose units are judged.
  std::function<void(VariableId, double)> on_dead_share;

  // Computes the statistics that are not known yet. Fails only when cancelled.
  absl::Status CompleteStatistics(const Checkpoint& checkpoint, const Work& work);
};

// Reads everything. Errors come first. Fails only when cancelled.
absl::StatusOr<std::vector<Finding>> CheckModel(const Model& model, CheckOptions options = {},
                                                const Work& work = {});

// "The check found 1 error and 3 warnings.", or what was checked if it found nothing.
std::string DescribeFindings(std::span<const Finding> findings);

// A finding about a slot counts for the slot's weight. `findings` is as from CheckModel.
std::map<VariableId, const Finding*> WorstFindingOfEachWeight(const Model& model,
                                                              std::span<const Finding> findings);

}  // namespace ckptscope
