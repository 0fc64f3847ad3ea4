#include <algorithm>

#include <fmt/format.h>

#include "app/cli/compare_inputs.h"
#include "app/cli/interruption.h"
#include "app/cli/progress_line.h"
#include "app/cli/text_table.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/compare/report.h"
#include "core/compare/rollup.h"

namespace ckptscope::cli {
namespace {

struct DiffArguments {
  CompareOptions shared;
  std::optional<std::string> match;
  std::optional<std::string> tolerance;
  std::optional<std::string> output;
  bool quick = false;
  bool all = false;
};

// A keyed table and its slots are always selected together.
absl::StatusOr<std::vector<size_t>> SelectPairs(const Comparison& comparison,
                                                const std::optional<std::string>& regex) {
  CKPT_ASSIGN_OR_RETURN(const Pattern pattern, Pattern::Regex(regex.value_or("")));
  std::vector<bool> is_selected(comparison.pairs().size(), !regex);
  for (size_t pair = 0; regex && pair < is_selected.size(); ++pair) {
    CKPT_ASSIGN_OR_RETURN(bool matches, comparison.ItemOf(pair).Matches(pattern));
    if (const std::optional<size_t> in_b = comparison.pairs()[pair].b; in_b && !matches) {
      CKPT_ASSIGN_OR_RETURN(matches, comparison.b()[*in_b].Matches(pattern));
    }
    if (!matches) continue;
    is_selected[pair] = true;
    if (comparison.ItemOf(pair).table == nullptr) continue;
    const size_t table = comparison.WeightOf(pair).value_or(pair);
    is_selected[table] = true;
    for (const size_t slot : comparison.SlotsOf(table)) is_selected[slot] = true;
  }
  std::vector<size_t> pairs;
  for (size_t pair = 0; pair < is_selected.size(); ++pair) {
    if (is_selected[pair]) pairs.push_back(pair);
  }
  if (regex && pairs.empty())
    return absl::NotFoundError("no tensor of either checkpoint matches " + Quoted(*regex));
  return pairs;
}

std::string RemarkOn(const Comparison& comparison, size_t pair, const PairOutcome& outcome) {
  if (!outcome.error.ok()) return MessageOf(outcome.error);
  if (outcome.rows)
    return fmt::format("{} kept, {} only in A, {} only in B", Counted(outcome.rows->common, "id"),
                       FormatCount(outcome.rows->only_a), FormatCount(outcome.rows->only_b));
  const auto& [a, b] = comparison.pairs()[pair];
  if (outcome.status == PairStatus::kShape)
    return FormatShape(comparison.a()[*a].shape) + " to " + FormatShape(comparison.b()[*b].shape);
  if (outcome.status == PairStatus::kDType)
    return comparison.a()[*a].TypeName() + " to " + comparison.b()[*b].TypeName();
  const int64_t non_finite = outcome.difference ? outcome.difference->non_finite_changes : 0;
  if (non_finite > 0) return Counted(non_finite, "non-finite value") + " changed";
  if (!a || !b || comparison.a()[*a].path == comparison.b()[*b].path) return "";
  return fmt::format("paired with {} by {}", comparison.b()[*b].path,
                     PairedByTitle(comparison.EvidenceOf(pair).value()));
}

void PrintDiffText(const Comparison& comparison, std::span<const size_t> pairs,
                   std::span<const PairOutcome> outcomes, const DiffArguments& options,
                   std::optional<double> tolerance, Console& console) {
  constexpr auto kRight = TextTable::Align::kRight;
  const bool by_name = options.shared.PairsByName();
  TextTable table({{by_name ? "NAME" : "KEY"},
                   {"STATUS"},
                   {"MAX ABS", kRight},
                   {"RELATIVE L2", kRight},
                   {"COSINE", kRight},
                   {""}});
  bool has_rows = false;
  for (const size_t pair : pairs) {
    const PairOutcome& outcome = outcomes[pair];
    if (outcome.Passes(tolerance) && !options.all) continue;
    has_rows = true;
    const Item& item = comparison.ItemOf(pair);
    std::vector<std::string> cells = {
        by_name ? item.path : item.key,     std::string(PairStatusName(outcome.status)), "", "", "",
        RemarkOn(comparison, pair, outcome)};
    if (const std::shared_ptr<const Difference>& difference = outcome.difference;
        difference && difference->compared > 0 && outcome.status != PairStatus::kIdentical) {
      cells[2] = FormatRounded(difference->max_abs);
      cells[3] = FormatRounded(difference->RelativeL2());
      cells[4] = difference->Cosine() ? FormatRounded(*difference->Cosine()) : "";
    }
    table.AddRow(cells);
  }
  if (!has_rows) return;
  table.Print(console);
  console.Print("\n");
}

Outcome RunDiff(const DiffArguments& options, Console& console) {
  std::optional<double> tolerance;
  if (options.tolerance) {
    CKPT_ASSIGN_OR_RETURN(tolerance, ParseNonNegative("--tolerance", *options.tolerance));
  }
  if (tolerance && options.quick)
    return absl::InvalidArgumentError("--tolerance needs the values, which --quick does not read");
  CKPT_ASSIGN_OR_RETURN(const Comparison comparison, OpenComparison(options.shared, console));
  CKPT_ASSIGN_OR_RETURN(const std::vector<size_t> pairs, SelectPairs(comparison, options.match));
  std::vector<PairOutcome> outcomes(comparison.pairs().size());
  if (options.quick) {
    for (const size_t pair : pairs) outcomes[pair] = comparison.CompareByChecksum(pair);
  } else {
    CKPT_RETURN_IF_ERROR(comparison.CompareValues(
        pairs, ProgressLine(console, "Comparing").work(),
        [&](size_t pair, PairOutcome outcome) { outcomes[pair] = std::move(outcome); }));
  }
  Rollup all;
  for (const size_t pair : pairs) all.Add(outcomes[pair], tolerance);

  if (options.output) {
    const Interruption defer_signals;
    CKPT_RETURN_IF_ERROR(SaveReportAs(comparison, pairs, outcomes, *options.output));
  }
  if (options.shared.json) {
    WriteJsonReport(comparison, pairs, outcomes, console.sink());
  } else {
    PrintDiffText(comparison, pairs, outcomes, options, tolerance, console);
    if (!comparison.changed_values().empty())
      console.Print(
          fmt::format("Numbers: {}\n", DescribeChangedValues(comparison.changed_values())));
    console.Print(fmt::format("{}: {}\n", Counted(all.total(), "variable"), all.Describe()));
  }
  const bool are_whole = comparison.a().model().stored().is_listing_complete() &&
                         comparison.b().model().stored().is_listing_complete();
  return all.passed == all.total() && are_whole ? Exit::kDone : Exit::kDoneWithProblems;
}

}  // namespace

Command DiffCommand() {
  const auto options = std::make_shared<DiffArguments>();
  return {
      .name = "diff",
      .summary = "Show what differs between two checkpoints, and by how much",
      .details =
          R"("identical" means the same bits, however a tensor is sliced or a table's rows are
ordered. Any difference makes the exit status 1.

Examples:
  ckpt diff runs/base runs/tuned --match '^encoder/'      # did it stay frozen?
  ckpt diff before after --tolerance 1e-6 -o report.csv
  ckpt diff tf1_run keras_run --by-name --rename net=model
  ckpt diff model.keras converted.pt --auto               # is the conversion right?)",
      .options = options->shared.Declare(
          {MatchOption(options->match),
           {"--tolerance", "X", "Accept changes of at most X in each value", &options->tolerance},
           {"--quick", "", "Read only the indexes, and compare checksums", &options->quick},
           {"--all", "", "Also list the variables that pass", &options->all},
           {"-o,--output", "FILE", "Also write the result as .json or .csv", &options->output}}),
      .run = [options](Console& console) { return RunDiff(*options, console); }};
}

}  // namespace ckptscope::cli
