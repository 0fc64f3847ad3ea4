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
  std::string advice;  // What it means for training, and what to do.
  // Where to look, as far as that applies.
  std::optional<TensorId> tensor;
  std::optional<Index> first_cell;
  std::vector<std::string> ids;  // Of the first rows concerned.
};

struct CheckOptions {
  size_t most_ids = 100;
  // For each stored tensor, its statistics if they are known already. May be empty.
  std::vector<std::shared_ptr<const absl::StatusOr<Statistics>>> known;
};

// Reads everything. Errors come first. Fails only when cancelled.
absl::StatusOr<std::vector<Finding>> CheckModel(const Model& model, CheckOptions options = {},
                                                const Work& work = {});

// What a check cannot find in a checkpoint without checksums.
std::string NoteOnNoChecksums(const Format& format);

}  // namespace ckptscope
