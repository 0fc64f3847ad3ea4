#include "core/model/folders/model_config.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/model/folders/model_saves.h"
#include "core/model/folders/trainer_state.h"
#include "core/model/names/dotted_names.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

// Makes one row for each value, under a name such as "rope_scaling.factor". A list is one row.
class ConfigFlattener {
 public:
  void Visit(std::span<const std::string> path, const JsonValue& value) {
    if (path.size() == 1) StartKey(path[0]);
    if (std::holds_alternative<JsonObjectStart>(value) ||
        std::holds_alternative<JsonArrayStart>(value) || ++values_in_key_ > kMostInKey)
      return;
    std::string name;
    for (const std::string& part : path)
      name.append(name.empty() || part.empty() ? "" : ".").append(part, 0, kLongestPart);
    if (values_in_key_ > 1 && rows_.back().front() == name) {
      rows_.back().back() += ", " + TextOf(value);
    } else {
      rows_.push_back({std::move(name), TextOf(value)});
    }
  }

  std::vector<std::vector<std::string>> Finish() && {
    StartKey("");
    return std::move(rows_);
  }

 private:
  // A classifier's thousands of labels would otherwise bury the settings.
  static constexpr int64_t kMostInKey = 100;
  static constexpr size_t kLongestPart = 100;

  void StartKey(const std::string& key) {
    if (values_in_key_ > kMostInKey)
      rows_.push_back({key_, fmt::format("and {} more", FormatCount(values_in_key_ - kMostInKey))});
    key_ = key;
    values_in_key_ = 0;
  }

  std::vector<std::vector<std::string>> rows_;
  std::string key_;  // The top-level key that is being read.
  int64_t values_in_key_ = 0;
};

absl::StatusOr<DetailTable> ReadConfig(const Address& file) {
  constexpr int64_t kLargestConfig = 16 << 20;
  ConfigFlattener flattener;
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    flattener.Visit(path, value);
    return absl::OkStatus();
  };
  CKPT_RETURN_IF_ERROR(ReadJsonFile(file, kLargestConfig, visit));
  return DetailTable{file.name(), {"Key", "Value"}, std::move(flattener).Finish()};
}

void DescribeFromSideFiles(const Save& save, Description& description) {
  const Address folder = save.indexes.front().parent();
  for (const std::string_view name : kModelConfigNames) {
    if (!IsThere(folder / name)) continue;
    if (absl::StatusOr<DetailTable> config = ReadConfig(folder / name); config.ok()) {
      description.details.push_back(*std::move(config));
    } else {
      description.config_problems.push_back(config.status());
    }
  }
  // One state file cannot describe several numbered saves in its folder.
  const bool owns_folder = save.address == folder || !save.number;
  if (const Address state = folder / kTrainerStateName; owns_folder && IsThere(state)) {
    const absl::StatusOr<std::optional<int64_t>> step = ReadTrainerStep(state);
    if (!step.ok()) description.config_problems.push_back(step.status());
    if (step.ok() && *step) description.recorded_step = *step;
  }
}

}  // namespace

std::optional<int64_t> RecordedStepOf(const Checkpoint& checkpoint) {
  const bool has_epoch =
      std::ranges::count(checkpoint.listing().values, "epoch", &PlainValue::key) > 0;
  for (const std::string_view wanted : {"global_step", "step", "iteration", "iter_num"}) {
    // Beside an epoch, a step may count within it.
    if (has_epoch && wanted != "global_step") break;
    for (const auto* list : {&checkpoint.metadata(), &checkpoint.listing().values}) {
      const auto found = std::ranges::find(*list, wanted, &PlainValue::key);
      if (int64_t step = 0;
          found != list->end() && absl::SimpleAtoi(found->text, &step) && step >= 0)
        return step;
    }
  }
  return std::nullopt;
}

Description DescribeModelSave(const ModelLayout& layout, const Save& save,
                              const Checkpoint& checkpoint) {
  Description description = DescribeDottedNames(checkpoint);
  description.recorded_step = RecordedStepOf(checkpoint);
  if (IsModelsWeights(layout, save)) DescribeFromSideFiles(save, description);
  return description;
}

}  // namespace ckptscope
