#include <algorithm>
#include <cmath>

#include "app/cli/command.h"
#include "app/cli/compare_inputs.h"
#include "app/cli/text_table.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/compare/history/history_summary.h"

namespace ckptscope::cli {
namespace {

struct HistoryArguments {
  std::string path;
  std::optional<std::string> scope;
  std::optional<std::string> summaries;
  bool json = false;
};

void WriteOnsetAndEvents(const History& history, JsonWriter& json) {
  const auto prefix_of = [&](size_t i) { return history.snapshots[i]->address().text(); };
  if (const std::optional<Onset> onset = FindOnset(history)) {
    json.Key("onset").BeginObject().Key("prefix").String(prefix_of(onset->snapshot));
    json.Key("key").String(onset->key);
    if (onset->last_healthy) json.Key("last_healthy").String(prefix_of(*onset->last_healthy));
    json.EndObject();
  }
  const std::vector<size_t> resets = FindOptimizerResets(history);
  if (resets.empty()) return;
  json.Key("events").BeginArray();
  for (const size_t reset : resets) {
    json.BeginObject().Key("prefix").String(prefix_of(reset));
    json.Key("kind").String("optimizer_reset").EndObject();
  }
  json.EndArray();
}

void PrintHistoryJson(const History& history, const std::string& scope, bool tells_summaries,
                      Console& console) {
  JsonWriter json(console.sink());
  json.BeginObject().Key("checkpoints").BeginArray();
  for (const SnapshotPtr& snapshot : history.snapshots) {
    json.BeginObject().Key("prefix").String(snapshot->address().text());
    if (snapshot->global_step) json.Key("global_step").Integer(*snapshot->global_step);
    json.Key("non_finite").BeginArray();
    for (const std::string& key : snapshot->non_finite_keys) json.String(key);
    json.EndArray();
    const ScopeFigures figures = FiguresOf(*snapshot, scope);
    if (figures.norm) json.Key("norm").Number(*figures.norm);
    if (figures.update)
      json.Key("update")
          .Number(*figures.update)
          .Key("relative_update")
          .Number(figures.relative_update.value_or(NAN));
    if (!snapshot->problem.ok()) json.Key("error").String(MessageOf(snapshot->problem));
    if (tells_summaries) json.Key("from_summary").Bool(snapshot->is_from_summary);
    json.EndObject();
  }
  json.EndArray();
  if (const std::optional<BlowUp> blow_up = FindBlowUp(history)) {
    json.Key("first_bad")
        .BeginObject()
        .Key("prefix")
        .String(history.snapshots[blow_up->snapshot]->address().text());
    json.Key("variable")
        .String(blow_up->path)
        .Key("other_layers")
        .Integer(blow_up->others)
        .EndObject();
  }
  WriteOnsetAndEvents(history, json);
  json.EndObject();
}

void PrintHistoryText(const History& history, const std::string& scope, Console& console) {
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table(
      {{"SAVE"}, {"STEP", kRight}, {"NORM", kRight}, {"RELATIVE UPDATE", kRight}, {"NOT FINITE"}});
  const auto text_of = [](std::optional<double> figure) {
    return figure ? FormatRounded(*figure) : "";
  };
  for (const SnapshotPtr& snapshot : history.snapshots) {
    const ScopeFigures figures = FiguresOf(*snapshot, scope);
    const std::vector<std::string>& keys = snapshot->non_finite_keys;
    std::string bad = keys.empty() ? "" : keys.front();
    if (keys.size() > 1) bad += " and " + FormatCount(std::ssize(keys) - 1) + " more";
    if (!snapshot->problem.ok()) bad += (bad.empty() ? "" : "; ") + MessageOf(snapshot->problem);
    table.AddRow({snapshot->address().name(),
                  snapshot->global_step ? FormatCount(*snapshot->global_step) : "",
                  text_of(figures.norm), text_of(figures.relative_update), bad});
  }
  table.Print(console);
  const RunVerdict verdict = VerdictOf(history);
  console.Print("\n" + verdict.headline + "\n");
  if (!verdict.details.empty()) console.Print(verdict.details + "\n");
}

Outcome RunHistory(const HistoryArguments& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const History history,
                        ReadRun(options.path, console, options.summaries.value_or("")));
  const Format& format = *history.snapshots.front()->save.format;
  const std::string scope = format.AsPath(options.scope.value_or(""));
  if (options.scope && std::ranges::none_of(history.snapshots, [&](const SnapshotPtr& each) {
        const ScopeFigures figures = FiguresOf(*each, scope);
        return figures.norm || figures.non_finite > 0;
      }))
    return absl::NotFoundError("no save in " + options.path + " has a variable or scope " +
                               Quoted(scope));
  options.json
      ? PrintHistoryJson(history, scope, options.summaries || format.holds_summaries, console)
      : PrintHistoryText(history, scope, console);
  const auto is_healthy = [](const SnapshotPtr& each) {
    return each->problem.ok() && each->non_finite_keys.empty();
  };
  return std::ranges::all_of(history.snapshots, is_healthy) ? Exit::kDone : Exit::kDoneWithProblems;
}

}  // namespace

Command HistoryCommand() {
  const auto options = std::make_shared<HistoryArguments>();
  return {.name = "history",
          .summary = "Track a run across its saves, and find where it diverged",
          .details =
              R"(A save with NaN or infinity, or one that cannot be read, makes the exit status 1.

Examples:
  ckpt history runs/diverged
  ckpt history runs/baseline --scope encoder/dense_0 --json)",
          .options = {{"RUN_FOLDER", "", "The folder of the saves, or of their summaries",
                       &options->path},
                      {"--scope", "NAME", "Show the norm and update of this variable or scope",
                       &options->scope},
                      SummariesOption(options->summaries),
                      JsonOption(options->json)},
          .run = [options](Console& console) { return RunHistory(*options, console); }};
}

}  // namespace ckptscope::cli
