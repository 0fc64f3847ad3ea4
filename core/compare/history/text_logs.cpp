#include "core/compare/history/text_logs.h"

#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "core/base/text.h"
#include "core/labels/records.h"
#include "core/model/model.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

constexpr int64_t kLargestLog = 256 << 20;
constexpr size_t kMostLoggedTags = 2000;

void AddLoggedLine(const std::map<std::string, double>& line, double step, SeriesByTag& series) {
  if (!(std::abs(step) < 1e18)) return;
  for (const auto& [tag, value] : line) {
    if (!IsAnyOf(tag, {"step", "global_step", "epoch", ""}) &&
        (series.size() < kMostLoggedTags || series.contains(tag)))
      series[tag].Add({std::llround(step), value});
  }
}

// History places a save by its step if it has one, and else by the number in its name.
double PositionsInEpoch(const Save& latest, const Work& work) {
  if (latest.number.value_or(0) == 0) return 1;
  const auto model = Model::Open(latest, work);
  if (!model.ok() || !(*model)->global_step()) return 1;
  const auto epochs = static_cast<double>(latest.number.value());
  return (*model)->ReadScalar((*model)->global_step().value()).value_or(epochs) / epochs;
}

}  // namespace

absl::StatusOr<SeriesByTag> ReadTrainerLog(const Address& file, const Work& work) {
  SeriesByTag series;
  std::map<std::string, double> line;
  const auto finish_line = [&] {
    if (line.contains("step")) AddLoggedLine(line, line["step"], series);
    line.clear();
  };
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    if (path.size() < 2 || path.size() > 3 || path.front() != "log_history")
      return absl::OkStatus();
    if (path.size() == 2) finish_line();
    if (const auto* whole = std::get_if<int64_t>(&value))
      line[path.back()] = static_cast<double>(*whole);
    if (const auto* number = std::get_if<double>(&value)) line[path.back()] = *number;
    return absl::OkStatus();
  };
  CKPT_RETURN_IF_ERROR(ReadJsonFile(file, kLargestLog, visit, work));
  finish_line();
  return series;
}

bool HasNameOfCsvLog(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  const auto has = [&](const char* word) { return lower.find(word) != std::string::npos; };
  return lower == "training.log" || (lower.ends_with(".csv") && (has("log") || has("metrics") ||
                                                                 has("history") || has("results")));
}

absl::StatusOr<SeriesByTag> ReadCsvLog(const Address& file, const Save& latest, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(std::string text, ReadWholeFile(file, kLargestLog));
  text = NormalizeTextFile(std::move(text));
  std::erase(text, '\0');
  const bool has_semicolons = text.find(';') < std::min(text.find(','), text.find('\n'));
  TextList lines = SplitLines(std::move(text));
  const int64_t count = std::ssize(lines);
  const TextList records = ParseRecords(std::move(lines), has_semicolons ? ';' : ',', true, count);
  SeriesByTag series;
  std::vector<std::string> titles =
      records.empty() ? std::vector<std::string>() : CellsOf(records[0]);
  for (std::string& title : titles) title = std::string(Trimmed(title));
  const auto has = [&](const char* title) { return std::ranges::count(titles, title) > 0; };
  const char* step = has("global_step") ? "global_step" : "step";
  if (!has(step) && !has("epoch")) return series;
  const double in_epoch = has(step) ? 0 : PositionsInEpoch(latest, work);
  for (size_t record = 1; record < records.size(); ++record) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    std::vector<std::string> cells = CellsOf(records[record]);
    // The last line may be half written.
    if (cells.size() != titles.size()) continue;
    std::map<std::string, double> line;
    for (size_t i = 0; i < cells.size(); ++i) {
      std::ranges::replace(cells[i], ',', '.');
      if (double number = 0; absl::SimpleAtod(cells[i], &number)) line[titles[i]] = number;
    }
    if (line.contains(has(step) ? step : "epoch"))
      AddLoggedLine(line, has(step) ? line[step] : (line["epoch"] + 1) * in_epoch, series);
  }
  return series;
}

}  // namespace ckptscope
