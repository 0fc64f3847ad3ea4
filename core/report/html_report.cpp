#include "core/report/html_report.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/analysis/layer_map/weight_map.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/compare/history/history_summary.h"
#include "core/compare/layer_maps.h"
#include "core/compare/ranking.h"
#include "core/compare/rollup.h"
#include "core/findings/findings.h"
#include "core/model/summary.h"
#include "core/output/output.h"
#include "core/report/html_page.h"
#include "core/report/svg_plots.h"

namespace ckptscope {
namespace {

using TableRows = std::vector<std::vector<std::string>>;

std::string TitleOfModel(const Model& model) {
  return model.save().address.text() + (model.is_edited() ? " with unsaved edits" : "");
}

// A variable's root mean square, from the statistics of its parts.
std::optional<double> ScaleOfVariable(const Model& model, VariableId variable,
                                      const CheckOptions& options) {
  double l2 = 0;
  int64_t count = 0;
  for (const TensorId part : model.ValuesOf(variable, {}).parts) {
    const absl::StatusOr<Statistics>& statistics = *options.known[IndexOf(part)];
    if (!statistics.ok()) return std::nullopt;
    if (statistics->non_finite() > 0) return NAN;
    l2 = std::hypot(l2, statistics->figures.value_or(Figures()).l2);
    count += statistics->count;
  }
  return count > 0 ? std::optional(l2 / std::sqrt(static_cast<double>(count))) : std::nullopt;
}

void AddFindings(HtmlPage& page, const Model& model, std::span<const Finding> findings) {
  TableRows rows;
  std::set<std::string_view> advised;
  for (const Finding& finding : findings) {
    const std::string where(finding.tensor ? model.NameOf(model.VariableOf(*finding.tensor))
                                           : finding.subject);
    rows.push_back({std::string(SeverityName(finding.severity)), where, finding.message,
                    advised.insert(finding.advice).second ? finding.advice : "As above."});
  }
  page.Table({"Severity", "Where", "What", "What to try"}, rows, 200);
}

// A save of a run can pass the check and still be the run's first bad one.
enum class Subject : std::uint8_t { kCheckpoint, kSaveOfRun };

absl::Status AddCheckpoint(HtmlPage& page, const Model& model, Subject subject, const Work& work) {
  CheckOptions options;
  CKPT_RETURN_IF_ERROR(options.CompleteStatistics(model.stored(), work));
  CKPT_ASSIGN_OR_RETURN(const std::vector<Finding> findings, CheckModel(model, options, work));
  const Summary summary = Summary::Of(model);
  if (subject == Subject::kSaveOfRun) {
    page.Paragraph("The check looks at this save alone, and not at how it changed. " +
                   DescribeFindings(findings));
  } else {
    page.Verdict(DescribeFindings(findings));
  }
  page.Paragraph(fmt::format("It holds {} ({}). {}", summary.DescribeSize(),
                             model.stored().format(), summary.Sentence()));
  if (!model.stored().has_checksums() && model.save().has_values)
    page.Paragraph(model.description().note_on_checksums);
  AddFindings(page, model, findings);

  const VariableView view(model);
  const WeightMap map = WeightMap::Of(model, &view, view.MakeTree(model), NameTree::kRoot);
  if (map.entries.empty()) return absl::OkStatus();
  const std::map<VariableId, const Finding*> marks = WorstFindingOfEachWeight(model, findings);
  std::vector<std::optional<double>> scales;
  std::vector<bool> is_marked;
  for (const WeightMap::Entry& entry : map.entries) {
    scales.push_back(ScaleOfVariable(model, entry.variable, options));
    is_marked.push_back(marks.contains(entry.variable));
  }
  if (map.layout.HasSiblings()) {
    page.Figure("The scale (RMS) of each weight, against the median of its row. ! marks a finding.",
                LayerMapSvg(map.layout, map.layout.AgainstSiblings(scales), MapScale::Kind::kRatio,
                            is_marked));
  }
  page.Figure("The scale (RMS) of each weight. ! marks a finding.",
              LayerMapSvg(map.layout, scales, MapScale::Kind::kLog, is_marked));
  return absl::OkStatus();
}

TableRows RowsOfDifferences(const Comparison& comparison, const NameTree& tree,
                            std::span<const PairOutcome> outcomes,
                            std::optional<double> tolerance) {
  TableRows rows;
  for (const NodeId node :
       RankDifferences(comparison, tree, NameTree::kRoot, outcomes, tolerance)) {
    const size_t pair = IndexOf(tree.node(node).tensor.value());
    const std::optional<double> change = RelativeChangeOf(outcomes[pair]);
    std::string status(PairStatusName(outcomes[pair].status));
    std::ranges::replace(status, '_', ' ');
    rows.push_back({comparison.ItemOf(pair).path, RoleTitle(comparison.ItemOf(pair).role), status,
                    change ? FormatRounded(*change) : ""});
  }
  return rows;
}

void AddRunPlots(HtmlPage& page, const History& history, const RunVerdict& verdict,
                 const Work& work) {
  std::vector<Save> saves;
  std::vector<ScalarSeries::Point> norms;
  TableRows rows;
  for (const SnapshotPtr& snapshot : history.snapshots) {
    const ScopeFigures figures = FiguresOf(*snapshot, "");
    if (figures.norm || figures.non_finite > 0)
      norms.push_back(
          {snapshot->Position().value_or(std::ssize(saves)), figures.norm.value_or(NAN)});
    saves.push_back(snapshot->save);
    rows.push_back(
        {snapshot->address().name(), figures.norm ? FormatRounded(*figures.norm) : "",
         figures.relative_update ? FormatRounded(*figures.relative_update) : "",
         snapshot->problem.ok() ? FormatCount(figures.non_finite) : MessageOf(snapshot->problem)});
  }
  const std::optional<int64_t> onset =
      verdict.onset ? history.snapshots[verdict.onset->snapshot]->Position() : std::nullopt;
  RunScalars scalars;
  scalars.Update(saves, work);
  if (!scalars.series().empty())
    page.Figure(scalars.MainTag(),
                StepPlotSvg(scalars.series().at(scalars.MainTag()).points(), onset));
  if (!norms.empty()) page.Figure("The L2 norm of all weights", StepPlotSvg(norms, onset));
  page.Table({"Save", "Norm", "Relative update", "NaN or infinite values"}, rows, 1000);
}

absl::Status CheckReportPath(const std::filesystem::path& path) {
  const std::string suffix = absl::AsciiStrToLower(path.extension().native());
  return suffix == ".html" || suffix == ".htm"
             ? absl::OkStatus()
             : absl::InvalidArgumentError(path.string() + " must end in .html");
}

}  // namespace

absl::Status WriteCheckpointReport(const Model& model, const std::filesystem::path& path,
                                   const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckReportPath(path));
  HtmlPage page(TitleOfModel(model));
  CKPT_RETURN_IF_ERROR(AddCheckpoint(page, model, Subject::kCheckpoint, work));
  return WriteOutput(path, std::move(page).Finish(), InputFiles(model.save()));
}

absl::Status WriteComparisonReport(const Comparison& comparison, std::optional<double> tolerance,
                                   const std::filesystem::path& path, const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckReportPath(path));
  std::vector<size_t> pairs(comparison.pairs().size());
  std::iota(pairs.begin(), pairs.end(), 0);
  std::vector<PairOutcome> outcomes(pairs.size());
  CKPT_RETURN_IF_ERROR(comparison.CompareValues(
      pairs, work, [&](size_t pair, PairOutcome outcome) { outcomes[pair] = std::move(outcome); }));
  const Model& a = comparison.a().model();
  const Model& b = comparison.b().model();
  HtmlPage page(fmt::format("{} (A) against {} (B)", TitleOfModel(a), TitleOfModel(b)));
  const NameTree tree = TreeOfPairs(comparison);
  page.Verdict(VerdictOf(tree, RollUp(comparison, tree, outcomes, tolerance),
                         RollUpByRole(comparison, tree, NameTree::kRoot, outcomes, tolerance)) +
               '.');
  for (const std::string& caveat : comparison.caveats()) page.Paragraph(caveat);
  if (const ChangeMap map = ChangeMap::Of(comparison, tree, NameTree::kRoot); !map.pairs.empty()) {
    const std::vector<std::optional<double>> changes = map.Changes(comparison, outcomes, "");
    page.Paragraph(map.Describe(changes));
    page.Figure("The relative change of each weight, ‖B − A‖ / ‖A‖",
                LayerMapSvg(map.layout, changes, MapScale::Kind::kLog));
  }
  page.Table({"Variable", "Role", "Status", "Relative change"},
             RowsOfDifferences(comparison, tree, outcomes, tolerance), 50);
  InputFiles inputs;
  for (const auto& [title, model] : {std::pair("The health of A", &a), {"The health of B", &b}}) {
    page.Heading(title);
    CKPT_RETURN_IF_ERROR(AddCheckpoint(page, *model, Subject::kCheckpoint, work));
    inputs.Add(model->save());
  }
  return WriteOutput(path, std::move(page).Finish(), inputs);
}

absl::Status WriteRunReport(const History& history, const std::filesystem::path& path,
                            const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckReportPath(path));
  if (history.snapshots.empty())
    return absl::InvalidArgumentError("the run has no saves to report on");
  const RunVerdict verdict = VerdictOf(history);
  HtmlPage page("The run in " + history.snapshots.front()->address().Absolute().parent().text());
  page.Verdict(verdict.headline + '.');
  page.Paragraph(verdict.details);
  AddRunPlots(page, history, verdict, work);
  if (const SnapshotPtr shown =
          verdict.onset ? history.snapshots[verdict.onset->snapshot] : history.LatestReadable()) {
    page.Heading(shown->address().name());
    if (const LayerLayout layout = LayoutOfSnapshot(*shown, ""); !layout.weights.empty()) {
      page.Figure("The relative update of each weight since the previous save",
                  LayerMapSvg(layout, FiguresIn(*shown, layout, RunFigure::kRelativeUpdate),
                              MapScale::Kind::kLog));
    }
    // A live run may have deleted the save by now.
    const absl::StatusOr<std::shared_ptr<const Model>> model = Model::Open(shown->save, work);
    page.Paragraph(MessageOf(model.status()));
    if (model.ok()) CKPT_RETURN_IF_ERROR(AddCheckpoint(page, **model, Subject::kSaveOfRun, work));
  }
  InputFiles inputs;
  for (const SnapshotPtr& snapshot : history.snapshots) inputs.Add(snapshot->save);
  return WriteOutput(path, std::move(page).Finish(), inputs);
}

}  // namespace ckptscope
