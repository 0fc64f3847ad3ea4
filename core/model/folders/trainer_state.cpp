#include "core/model/folders/trainer_state.h"

#include "core/storage/json_reader.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

void TakeGlobalStep(std::span<const std::string> path, const JsonValue& value,
                    std::optional<int64_t>& step) {
  const int64_t* number = std::get_if<int64_t>(&value);
  if (path.size() == 1 && path[0] == "global_step" && number != nullptr && *number >= 0)
    step = *number;
}

}  // namespace

absl::StatusOr<std::optional<int64_t>> ReadTrainerStep(const Address& file) {
  constexpr int64_t kLargestState = 64 << 20;
  std::optional<int64_t> step;
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    TakeGlobalStep(path, value, step);
    return absl::OkStatus();
  };
  CKPT_RETURN_IF_ERROR(ReadJsonFile(file, kLargestState, visit));
  return step;
}

std::optional<int64_t> PeekTrainerStep(const Address& file) {
  std::optional<int64_t> step;
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    TakeGlobalStep(path, value, step);
    return step ? absl::CancelledError() : absl::OkStatus();
  };
  if (const auto opened = OpenFile(file); opened.ok())
    ReadJson(**opened, {0, (*opened)->size()}, visit).IgnoreError();
  return step;
}

}  // namespace ckptscope
