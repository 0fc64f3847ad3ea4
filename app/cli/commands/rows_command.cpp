#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "app/cli/row_inputs.h"
#include "core/analysis/rows/row_lookup.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/tensor/elements.h"

namespace ckptscope::cli {
namespace {

struct RowsArguments {
  std::string path;
  std::string variable;
  std::vector<std::string> ids;
  std::optional<std::string> labels;
  std::optional<std::string> search;
  std::optional<std::string> sort;
  int limit = 10;
  int neighbours = 0;
  bool json = false;
};

absl::StatusOr<std::vector<std::string>> ChooseIds(const RowsArguments& options, const Rows& rows,
                                                   const Labels* labels, const Work& work) {
  if (!options.ids.empty()) return options.ids;
  std::map<std::string, RowOrder> orders = {{"id", RowOrder::kId}, {"norm", RowOrder::kNorm}};
  if (rows.Has(Rows::Column::kVersions)) orders["version"] = RowOrder::kVersion;
  if (rows.Has(Rows::Column::kFreqs)) orders["frequency"] = RowOrder::kFrequency;
  RowPageRequest request{.size = static_cast<size_t>(options.limit)};
  if (options.search) {
    if (labels == nullptr)
      return absl::InvalidArgumentError("--search needs labels; give a file with --labels");
    request.matches = std::make_shared<const std::vector<bool>>(
        labels->Search(*options.search, Labels::Where::kLabel));
  }
  if (options.sort) {
    if (!orders.contains(*options.sort))
      return absl::InvalidArgumentError(
          fmt::format("these rows have no {} to sort by", Quoted(*options.sort)));
    request.order = orders[*options.sort];
    request.descending = request.order != RowOrder::kId;
  }
  CKPT_ASSIGN_OR_RETURN(const RowPage page, ListRows(rows, request, work));
  std::vector<std::string> ids;
  std::ranges::transform(page.rows, std::back_inserter(ids), &RowSummary::id);
  return ids;
}

void WriteJson(const RowDetail& row, const Labels* labels, JsonWriter& json) {
  const auto write_values = [&](std::span<const double> values) {
    json.BeginArray();
    for (const double value : values) json.Number(value);
    json.EndArray();
  };
  json.BeginObject().Key("id").String(row.id).Key("found").Bool(row.summary.has_value());
  if (!row.label.empty()) json.Key("label").String(row.label);
  if (row.summary) {
    json.Key("norm").Number(row.summary->norm);
    if (row.summary->version) json.Key("version").Integer(*row.summary->version);
    if (row.summary->frequency) json.Key("frequency").Integer(*row.summary->frequency);
    json.Key("values");
    write_values(row.values);
  }
  if (!row.earlier_rows.empty()) {
    json.Key("earlier_rows").BeginArray();
    std::ranges::for_each(row.earlier_rows, write_values);
    json.EndArray();
  }
  json.Key("slots").BeginObject();
  for (const SlotRow& slot : row.slots) {
    json.Key(slot.slot);
    slot.values ? write_values(*slot.values) : void(json.Null());
  }
  json.EndObject().Key("neighbours").BeginArray();
  for (const Neighbour& neighbour : row.neighbours) {
    json.BeginObject().Key("id").String(neighbour.id).Key("cosine").Number(neighbour.cosine);
    if (labels != nullptr) json.Key("label").String(labels->Of(neighbour.row));
    json.EndObject();
  }
  json.EndArray().EndObject();
}

void PrintRowsText(const RowDetail& row, const Labels* labels, Console& console) {
  const auto print_line = [&](const std::string& text) { console.Print(Printable(text) + '\n'); };
  const auto print_values = [&](const std::string& name, std::span<const double> values) {
    std::string line = fmt::format("  {:8}", name);
    for (const double value : values) line += " " + FormatExactAs(row.dtype, value);
    print_line(line);
  };
  std::string heading = "id " + row.id + (row.label.empty() ? "" : "  " + Quoted(row.label));
  if (row.summary) heading += "  norm " + FormatRounded(row.summary->norm);
  if (row.summary && row.summary->version)
    heading += fmt::format("  version {}", *row.summary->version);
  if (row.summary && row.summary->frequency)
    heading += fmt::format("  frequency {}", *row.summary->frequency);
  print_line(row.IsAnywhere() ? heading : heading + "  not found");
  if (row.summary) print_values("values", row.values);
  for (const std::vector<double>& earlier : row.earlier_rows) print_values("earlier", earlier);
  for (const SlotRow& slot : row.slots) {
    if (slot.values) print_values(slot.slot, *slot.values);
  }
  if (!row.Mismatch().empty()) print_line("  " + row.Mismatch());
  for (const Neighbour& near : row.neighbours) {
    print_line(fmt::format("  near     {:7.4f}  {}{}", near.cosine, near.id,
                           labels != nullptr ? "  " + Quoted(labels->Of(near.row)) : ""));
  }
}

// Verifies the variable and its slots. Large ones are skipped, unless a neighbour search has to
// read the whole variable anyway.
bool VerifyShownVariables(const RowsArguments& options, const Model& model, VariableId variable,
                          Console& console) {
  auto shown = model.variable(variable).slots;
  shown.push_back(variable);
  absl::Status damage;
  for (const VariableId each : shown) {
    if (model.BytesOf(each) > AlwaysVerifiedIn(model) &&
        (each != variable || options.neighbours == 0))
      continue;
    ProgressLine progress(console, "Verifying");
    progress.work().Expect(model.BytesOf(each));
    damage.Update(VerifyVariable(model, each, progress.work()));
  }
  console.Flush();
  if (!damage.ok()) console.Report(MessageOf(damage));
  return damage.ok();
}

Outcome RunRows(const RowsArguments& options, Console& console) {
  constexpr int kMost = 10'000;
  if (std::min(options.limit, options.neighbours) < 0 ||
      std::max(options.limit, options.neighbours) > kMost) {
    return absl::InvalidArgumentError(fmt::format(
        "--limit and --neighbours take 0 to {}; \"ckpt export\" writes any number of rows", kMost));
  }
  if (options.search && !options.ids.empty())
    return absl::InvalidArgumentError("--search and --id cannot be used together");
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  CKPT_ASSIGN_OR_RETURN(const VariableId variable, FindRows(input, options.variable));
  const Model& model = *input.model;
  const Rows rows(model, variable);
  CKPT_ASSIGN_OR_RETURN(const auto labels, LabelsFor(options.labels, model, variable, console));

  std::vector<RowDetail> details;
  {
    ProgressLine progress(console, "Searching");
    CKPT_ASSIGN_OR_RETURN(const std::vector<std::string> ids,
                          ChooseIds(options, rows, labels.get(), progress.work()));
    for (const std::string& id : ids) {
      CKPT_ASSIGN_OR_RETURN(details.emplace_back(), LookUpRow(model, variable, id, labels.get(),
                                                              options.neighbours, progress.work()));
    }
  }
  const int64_t matches =
      options.search
          ? std::ranges::count(labels->Search(*options.search, Labels::Where::kLabel), true)
          : 0;
  if (options.json) {
    JsonWriter json(console.sink());
    json.BeginObject()
        .Key("variable")
        .String(model.SubjectOf(variable))
        .Key("count")
        .Integer(rows.count())
        .Key("dim")
        .Integer(rows.dim());
    if (options.search) json.Key("matches").Integer(matches);
    json.Key("rows").BeginArray();
    for (const RowDetail& row : details) WriteJson(row, labels.get(), json);
    json.EndArray().EndObject();
  } else {
    for (const RowDetail& row : details) PrintRowsText(row, labels.get(), console);
    if (options.ids.empty())
      console.Print(fmt::format(
          "{} of {}\n", details.size(),
          options.search ? Counted(matches, "matching row") : Counted(rows.count(), "row")));
  }
  if (!VerifyShownVariables(options, model, variable, console)) return Exit::kDoneWithProblems;
  return std::ranges::all_of(details, [](const RowDetail& row) { return row.summary.has_value(); })
             ? Exit::kDone
             : Exit::kDoneWithProblems;
}

}  // namespace

Command RowsCommand() {
  const auto options = std::make_shared<RowsArguments>();
  return {
      .name = "rows",
      .summary = "Show rows of a table or matrix, with their slots and neighbours",
      .details =
          R"(A matrix's ids are its row numbers. Labels come from projector_config.pbtxt unless
a file is given. An id that has no weights makes the exit status 1.

Examples:
  ckpt rows runs/baseline encoder/embedding --id garlic --neighbours 5
  ckpt rows runs/stage2 items/embedding --sort frequency --limit 20 --json)",
      .options = {PathOption(options->path),
                  {"VARIABLE", "", "A table's name, or a matrix's key or name", &options->variable},
                  {"--id", "ID", "An id or a label; may be repeated", &options->ids},
                  {"--neighbours", "K", "Add the K nearest rows, by cosine", &options->neighbours},
                  {"--labels", "FILE", "A vocabulary, or a CSV or TSV file about the rows",
                   &options->labels},
                  {"--search", "TEXT", "Only rows whose label contains TEXT, in any case",
                   &options->search},
                  {"--sort", "BY",
                   "Without --id: by id, or by descending norm, version or frequency",
                   &options->sort},
                  {"--limit", "N", "Without --id: how many rows (10)", &options->limit},
                  JsonOption(options->json)},
      .run = [options](Console& console) { return RunRows(*options, console); }};
}

}  // namespace ckptscope::cli
