#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/status.h"
#include "core/storage/address.h"

namespace ckptscope {

// Hugging Face's Trainer writes this file into each save.
constexpr std::string_view kTrainerStateName = "trainer_state.json";

// Reads the whole file, and so finds any damage in it.
absl::StatusOr<std::optional<int64_t>> ReadTrainerStep(const Address& file);
// Stops at the step, which comes before the run's long log. None if it cannot be read.
std::optional<int64_t> PeekTrainerStep(const Address& file);

}  // namespace ckptscope
