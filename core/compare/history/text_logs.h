#pragma once

#include <map>

#include "core/compare/history/scalars.h"

namespace ckptscope {

// Logs that training loops write as text, for runs without TensorBoard.
using SeriesByTag = std::map<std::string, ScalarSeries>;

// The log_history of Hugging Face's Trainer.
absl::StatusOr<SeriesByTag> ReadTrainerLog(const Address& file, const Work& work);

bool HasNameOfCsvLog(const std::string& name);
// Empty unless the file has a column "step", "global_step" or "epoch". Epochs count from zero, and
// are placed by the step of `latest`.
absl::StatusOr<SeriesByTag> ReadCsvLog(const Address& file, const Save& latest, const Work& work);

}  // namespace ckptscope
