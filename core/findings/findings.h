#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/statistics/statistics.h"
#include "core/model/model.h"

namespace ckptscope {

enum class Severity : std::uint8_t { kError, kWarning, kNote };

std::string_view SeverityName(Severity severity);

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
  std::vector<std::string> ids;  // The ids of the first affected rows.
};

struct CheckOptions {
  size_t most_ids = 100;
  // For each stored tensor, its statistics if they are known already. May be empty.
  std::vector<std::shared_ptr<const absl::StatusOr<Statistics>>> known;
};

// Reads everything. Errors come first. Fails only when cancelled.
absl::StatusOr<std::vector<Finding>> CheckModel(const Model& model, CheckOptions options = {},
                                                const Work& work = {});

// Warns that a check cannot detect damaged values in a format without checksums.
std::string NoteOnNoChecksums(const Format& format);

}  // namespace ckptscope
