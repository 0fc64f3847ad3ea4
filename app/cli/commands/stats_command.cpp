#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "app/cli/text_table.h"
#include "core/analysis/statistics/statistics.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/summaries/summaries.h"

namespace ckptscope::cli {
namespace {

struct StatsArguments {
  std::string path;
  std::optional<std::string> match;
  std::optional<std::string> summaries;
  bool json = false;
};

using StatsResult = absl::StatusOr<Statistics>;

constexpr auto kFigures = std::to_array<std::pair<std::string_view, double Figures::*>>({
    {"mean", &Figures::mean},
    {"std", &Figures::std},
    {"l2", &Figures::l2},
    {"p1", &Figures::p1},
    {"p50", &Figures::p50},
    {"p99", &Figures::p99},
});

void WriteFigures(const TensorInfo& tensor, const Statistics& statistics, JsonWriter& json) {
  json.Key("count").Integer(statistics.count).Key("nan").Integer(statistics.nan);
  json.Key("inf").Integer(statistics.inf).Key("zeros").Integer(statistics.zeros);
  if (const int64_t gap = ElementCount(tensor.shape) - statistics.count; gap > 0) {
    json.Key("not_stored").Integer(gap);
  }
  if (KindOf(tensor.dtype) == DTypeKind::kComplex) json.Key("of_magnitudes").Bool(true);
  const auto figure = [&](double Figures::* member) {
    return statistics.figures ? *statistics.figures.*member : NAN;
  };
  if (statistics.integers) {
    json.Key("min").Literal(FormatInteger(statistics.integers->min));
    json.Key("max").Literal(FormatInteger(statistics.integers->max));
  } else {
    json.Key("min").Number(figure(&Figures::min)).Key("max").Number(figure(&Figures::max));
  }
  for (const auto& [name, member] : kFigures) json.Key(name).Number(figure(member));
}

void WriteStatistics(const TensorInfo& tensor, const StatsResult& result, JsonWriter& json) {
  json.BeginObject().Key("key").String(tensor.key);
  if (result.ok()) {
    WriteFigures(tensor, *result, json);
  } else {
    json.Key("error").String(MessageOf(result.status()));
    if (const auto fault = FaultOf(result.status()))
      json.Key("error_kind").String(FaultName(*fault));
  }
  json.EndObject();
}

std::string Sparkline(const Sketch& sketch) {
  constexpr std::array kBars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::array<float, Sketch::kBins / 2> pairs{};
  for (size_t bin = 0; bin < sketch.counts.size(); ++bin) pairs[bin / 2] += sketch.counts[bin];
  const float tallest = std::ranges::max(pairs);
  std::string line;
  for (const float count : pairs)
    line += kBars.at(static_cast<size_t>(std::ceil(count / tallest * 8)));
  return line;
}

TextTable EmptyTable() {
  std::vector<TextTable::Column> columns = {{"KEY"}};
  for (const char* title :
       {"COUNT", "NAN", "INF", "ZEROS", "MIN", "MAX", "MEAN", "STD", "L2", "P1", "P50", "P99"}) {
    columns.push_back({title, TextTable::Align::kRight});
  }
  columns.push_back({"DISTRIBUTION"});
  return TextTable(columns);
}

std::vector<std::string> RowOf(const TensorInfo& tensor, const StatsResult& result) {
  // File problems are already reported in full on stderr, so give only the short cause.
  if (!tensor.problem.ok()) return {tensor.key, "error: " + ShortCauseOf(tensor.problem)};
  if (!result.ok()) return {tensor.key, "error: " + MessageOf(result.status())};
  const bool is_complex = KindOf(tensor.dtype) == DTypeKind::kComplex;
  std::vector<std::string> row = {tensor.key + (is_complex ? " (magnitudes)" : ""),
                                  FormatCount(result->count), FormatCount(result->nan),
                                  FormatCount(result->inf), FormatCount(result->zeros)};
  const std::optional<Figures>& figures = result->figures;
  if (!figures) {
    row.emplace_back("no finite values");
    return row;
  }
  row.push_back(result->FormatMin(tensor.dtype, Precision::kRounded));
  row.push_back(result->FormatMax(tensor.dtype, Precision::kRounded));
  for (const auto& [name, member] : kFigures) row.push_back(FormatRounded(*figures.*member));
  row.push_back(figures->min < figures->max ? Sparkline(figures->sketch) : "");
  return row;
}

Outcome RunStats(const StatsArguments& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  input.ReportProblems(console);
  CKPT_ASSIGN_OR_RETURN(const std::vector<TensorId> tensors, input.Select(options.match));

  CKPT_RETURN_IF_ERROR(CheckFolderOfSummaries(options.summaries.value_or("")));
  const auto recalled =
      options.summaries ? RecallStatistics(*input.model, *options.summaries) : std::nullopt;
  JsonWriter json(console.sink());
  TextTable table = EmptyTable();
  if (options.json)
    json.BeginObject().Key("prefix").String(input.prefix()).Key("tensors").BeginArray();
  int64_t unreadable = 0;
  const auto report = [&](TensorId id, const StatsResult& result) {
    const TensorInfo& tensor = input.checkpoint->tensor(id);
    if (!result.ok()) ++unreadable;
    if (result.ok() && !IsNumeric(tensor.dtype)) {
      if (!options.json) table.AddRow({tensor.key, DTypeName(tensor.dtype) + ", so no statistics"});
      return;
    }
    if (options.json) {
      WriteStatistics(tensor, result, json);
    } else {
      table.AddRow(RowOf(tensor, result));
    }
  };
  if (recalled) {
    for (const TensorId tensor : tensors) report(tensor, (*recalled)[IndexOf(tensor)]);
  } else {
    CKPT_RETURN_IF_ERROR(ComputeStatistics(*input.checkpoint, tensors,
                                           ProgressLine(console, "Scanning").work(), report));
  }
  if (options.json) {
    json.EndArray().EndObject();
  } else {
    table.Print(console);
  }

  if (unreadable > 0) {
    console.Report(fmt::format("{} of {} could not be read", FormatCount(unreadable),
                               Counted(std::ssize(tensors), "tensor")));
  }
  return unreadable == 0 && input.checkpoint->is_listing_complete() ? Exit::kDone
                                                                    : Exit::kDoneWithProblems;
}

}  // namespace

Command StatsCommand() {
  const auto options = std::make_shared<StatsArguments>();
  return {
      .name = "stats",
      .summary = "Compute each tensor's statistics and verify its checksum",
      .details = R"(MIN to P99 cover the finite values; STD is the population standard deviation. A
quantile's error is at most 1% of P99 - P1. Strings and variants are
verified, and are in the JSON only if they are damaged.

Examples:
  ckpt stats runs/baseline
  ckpt stats runs/baseline --match '^(?!.*Adam)' --json)",
      .options = {PathOption(options->path), MatchOption(options->match),
                  SummariesOption(options->summaries), JsonOption(options->json)},
      .run = [options](Console& console) { return RunStats(*options, console); }};
}

}  // namespace ckptscope::cli
