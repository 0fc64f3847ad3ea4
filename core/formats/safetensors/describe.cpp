#include "core/formats/safetensors/describe.h"

#include <charconv>

#include "core/findings/checks.h"
#include "core/formats/safetensors/saves.h"
#include "core/formats/safetensors/trainer_state.h"
#include "core/model/names/dotted_names.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

constexpr int64_t kLargestConfig = 64 << 20;

// One row for each value, under a name such as "rope_scaling.factor". A list of values is one row.
absl::StatusOr<DetailTable> ReadConfig(const Address& file) {
  DetailTable table{.title = file.name(), .columns = {"Key", "Value"}};
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    if (std::holds_alternative<JsonObjectStart>(value) ||
        std::holds_alternative<JsonArrayStart>(value))
      return absl::OkStatus();
    std::string name;
    for (const std::string& part : path) name += name.empty() || part.empty() ? part : '.' + part;
    if (!table.rows.empty() && table.rows.back().front() == name) {
      table.rows.back().back() += ", " + TextOf(value);
    } else {
      table.rows.push_back({std::move(name), TextOf(value)});
    }
    return absl::OkStatus();
  };
  CKPT_RETURN_IF_ERROR(ReadJsonFile(file, kLargestConfig, visit));
  return table;
}

std::optional<int64_t> StepInMetadata(const KeyValues& metadata) {
  for (const std::string_view wanted : {"global_step", "step"}) {
    for (const auto& [key, value] : metadata) {
      int64_t step = 0;
      const char* end = value.data() + value.size();
      if (key == wanted && !value.empty() && std::from_chars(value.data(), end, step).ptr == end)
        return step;
    }
  }
  return std::nullopt;
}

void DescribeFromSideFiles(const Address& folder, Description& description) {
  for (const std::string_view name : kModelConfigNames) {
    if (!IsThere(folder / name)) continue;
    if (absl::StatusOr<DetailTable> config = ReadConfig(folder / name); config.ok()) {
      description.details.push_back(*std::move(config));
    } else {
      description.problems.push_back(config.status());
    }
  }
  if (const Address state = folder / kTrainerStateName; IsThere(state)) {
    const absl::StatusOr<std::optional<int64_t>> step = ReadTrainerStep(state);
    if (!step.ok()) description.problems.push_back(step.status());
    if (step.ok() && *step) description.recorded_step = *step;
  }
  for (const char* name : {"optimizer.pt", "optimizer.bin"}) {
    if (IsThere(folder / name)) description.unread_optimizer_file = name;
  }
}

}  // namespace

Description DescribeSafetensors(const Save& save, const Checkpoint& checkpoint,
                                const std::shared_ptr<const FormatData>& /*edited*/) {
  Description description{.meanings = MeaningsOfDottedNames(checkpoint),
                          .recorded_step = StepInMetadata(checkpoint.metadata())};
  if (IsModelsWeights(save)) DescribeFromSideFiles(save.indexes.front().parent(), description);
  return description;
}

void CheckModelConfig(Inspection& inspection) {
  for (const absl::Status& problem : inspection.model.description().problems) {
    inspection.findings.push_back({.kind = "unreadable_config",
                                   .severity = Severity::kWarning,
                                   .subject = inspection.model.save().address.text(),
                                   .message = MessageOf(problem),
                                   .advice =
                                       "The weights are not affected, but a program that loads "
                                       "the model needs this file. Copy it again."});
  }
}

}  // namespace ckptscope
