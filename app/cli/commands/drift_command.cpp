#include <fmt/format.h>

#include "app/cli/compare_inputs.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "app/cli/row_inputs.h"
#include "app/cli/text_table.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/compare/drift.h"
#include "core/embeddings/drift_explanation.h"
#include "core/embeddings/file_columns.h"
#include "core/embeddings/row_files.h"
#include "core/embeddings/row_queries.h"
#include "core/output/output.h"

namespace ckptscope::cli {
namespace {

struct DriftArguments {
  CompareOptions shared;
  std::string variable;
  std::optional<std::string> vocabulary_a;
  std::optional<std::string> vocabulary_b;
  std::optional<std::string> labels;
  std::optional<std::string> group_by;
  std::optional<std::string> output;
  bool align = false;
  int neighbours = 0;
  int sample = 200;
  int top = 10;
};

// The drift of the weights, or of one slot.
struct Member {
  std::string name;
  RowCounts rows;

  Drift drift;
  std::vector<std::string> ids;  // The ids of the rows that moved most.
  std::vector<std::string> non_finite_ids;
};

struct DriftResult {
  std::vector<Member> members;  // The weights first.
  bool looks_rotated = false;
  std::optional<Alignment> alignment;

  std::optional<NeighbourOverlap> overlap;
  VocabularyPtr vocabulary;
  LabelsPtr labels;  // Of A.
  std::string explanation;
  std::vector<std::pair<std::string, RowStatistics>> groups;

  std::string LabelOf(const MovedRow& row) const {
    if (labels) return std::string(labels->Of(row.rows.a));
    return vocabulary && row.rows.a < std::ssize(vocabulary->old_tokens)
               ? std::string(vocabulary->old_tokens[row.rows.a])
               : "";
  }
};

absl::StatusOr<Member> Measure(std::string name, const RowJoin& join, DriftOptions how,
                               const Work& work) {
  Member member{std::move(name), {join.common(), join.only_a(), join.only_b()}};
  CKPT_ASSIGN_OR_RETURN(member.drift, MeasureDrift(join, how, work));
  for (const MovedRow& row : member.drift.moved_most) {
    CKPT_ASSIGN_OR_RETURN(member.ids.emplace_back(), join.a().IdOf(row.rows.a));
  }
  for (const RowPair& row : member.drift.first_non_finite) {
    CKPT_ASSIGN_OR_RETURN(member.non_finite_ids.emplace_back(), join.a().IdOf(row.a));
  }
  return member;
}

absl::Status MeasureWeights(const DriftArguments& options, const RowJoin& join, const Work& work,
                            DriftResult& result) {
  CKPT_ASSIGN_OR_RETURN(result.looks_rotated, LooksRotated(join, work));
  if (options.align) {
    CKPT_ASSIGN_OR_RETURN(result.alignment, Align(join, work));
  }
  const DriftOptions how{result.alignment ? &*result.alignment : nullptr,
                         static_cast<size_t>(options.top)};
  CKPT_ASSIGN_OR_RETURN(result.members.emplace_back(), Measure("weights", join, how, work));
  if (options.neighbours > 0) {
    CKPT_ASSIGN_OR_RETURN(result.overlap,
                          MeasureOverlap(join, options.sample, options.neighbours, work));
  }
  return absl::OkStatus();
}

absl::StatusOr<RowColumn> FindGroups(const RowTable& table, const std::string& title) {
  std::vector<std::string> titles;
  for (const RowColumn& column : table.columns) {
    const std::optional<size_t> place = column.file_columns[0];
    if (!place && !column.has_groups()) continue;
    const std::string& own = place ? table.labels[0]->titles[*place] : column.name;
    titles.push_back(Quoted(own));
    if (own != title) continue;
    RowColumn grouped = column;
    if (place) GroupByText(table, SIZE_MAX, grouped);
    return grouped;
  }
  return absl::InvalidArgumentError(
      fmt::format("there is no column {} to group by; {}", Quoted(title),
                  titles.empty() ? "give a file with --labels"
                                 : "the columns are " + JoinWords(titles, "and")));
}

// Unlike the rest of the command, this holds some figures of every row in memory.
absl::Status StudyRows(const DriftArguments& options, const RowSetPtr& set, const Work& work,
                       DriftResult& result) {
  CKPT_ASSIGN_OR_RETURN(const RowTable table, MeasureRows(set, {result.labels}, work));
  RowMask common(table.size());
  for (int64_t row = 0; row < table.size(); ++row)
    common[row] = set->Has(0, row) && set->Has(1, row);
  if (options.group_by) {
    CKPT_ASSIGN_OR_RETURN(const RowColumn column, FindGroups(table, *options.group_by));
    for (const RowGroup& group : SummarizeGroups(table, column, common)) {
      if (group.chosen == 0) continue;
      result.groups.emplace_back(
          group.group != RowColumn::kNoGroup ? column.group_names[group.group] : "", group.all);
      result.groups.back().second.rows = group.chosen;
    }
  }
  CKPT_ASSIGN_OR_RETURN(DriftExplanation explanation, ExplainDrift(table, work));
  if (result.labels && (result.alignment || !result.looks_rotated))
    result.explanation = std::move(explanation.text);
  if (!options.output) return absl::OkStatus();
  InputFiles vocabularies;
  for (const auto& file : {options.vocabulary_a, options.vocabulary_b}) {
    if (file) vocabularies.Add(Address(*file));
  }
  CKPT_RETURN_IF_ERROR(vocabularies.CheckApartFrom(*options.output));
  return WriteRowsCsv(table, SortRows(table, common, *table.Find("l2"), true), *options.output,
                      work);
}

// A keyed slot has its own order of rows, while the labels follow the weights' order.
absl::Status UseRowsOfWeights(const Rows& weights, const Work& work, Member& slot) {
  for (size_t i = 0; i < slot.ids.size(); ++i) {
    CKPT_ASSIGN_OR_RETURN(const std::optional<int64_t> row, weights.Find(slot.ids[i], work));
    slot.drift.moved_most[i].rows.a = row.value_or(RowJoin::kNoRow);
  }
  return absl::OkStatus();
}

absl::StatusOr<DriftResult> MeasureAll(const DriftArguments& options, const Comparison& comparison,
                                       size_t pair, LabelsPtr labels, const Work& work) {
  DriftResult result{.labels = std::move(labels)};
  if (options.vocabulary_a) {
    CKPT_ASSIGN_OR_RETURN(result.vocabulary, VocabularyCache().Map(*options.vocabulary_a,
                                                                   options.vocabulary_b.value()));
  }

  CKPT_ASSIGN_OR_RETURN(const RowJoin weights,
                        JoinRowsOf(comparison, pair, result.vocabulary.get(), work));
  CKPT_RETURN_IF_ERROR(MeasureWeights(options, weights, work, result));
  for (const size_t slot : comparison.SlotsOf(pair)) {
    if (!CanJoinRowsOf(comparison, slot)) continue;
    CKPT_ASSIGN_OR_RETURN(const RowJoin join,
                          JoinRowsOf(comparison, slot, result.vocabulary.get(), work, &weights));
    CKPT_ASSIGN_OR_RETURN(result.members.emplace_back(),
                          Measure(std::string(LastPart(comparison.ItemOf(slot).path)), join,
                                  {.most_moved = static_cast<size_t>(options.top)}, work));
    if (result.labels && join.a().is_keyed())
      CKPT_RETURN_IF_ERROR(UseRowsOfWeights(weights.a(), work, result.members.back()));
  }
  if (!result.labels && !options.group_by && !options.output) return result;
  CKPT_ASSIGN_OR_RETURN(
      RowSet set, RowSet::Of(comparison, pair, weights, result.alignment, RowSet::kAllRows, work));
  CKPT_RETURN_IF_ERROR(StudyRows(options, std::make_shared<RowSet>(std::move(set)), work, result));
  return result;
}

void PrintCounts(const RowCounts& rows, JsonWriter& json) {
  json.Key("common")
      .Integer(rows.common)
      .Key("only_a")
      .Integer(rows.only_a)
      .Key("only_b")
      .Integer(rows.only_b);
}

void PrintMember(const Member& member, const DriftResult& result, JsonWriter& json) {
  const Drift& drift = member.drift;
  PrintCounts(member.rows, json.Key(member.name).BeginObject());
  json.Key("mean_l2").Number(drift.MeanL2()).Key("mean_cosine").Number(drift.MeanCosine());
  json.Key("unmoved").Integer(drift.unmoved).Key("non_finite").Integer(drift.non_finite);
  json.Key("non_finite_ids").BeginArray();
  for (const std::string& id : member.non_finite_ids) json.String(id);
  json.EndArray().Key("moved_most").BeginArray();
  for (size_t i = 0; i < member.ids.size(); ++i) {
    json.BeginObject().Key("id").String(member.ids[i]).Key("l2").Number(drift.moved_most[i].l2);
    if (result.vocabulary || result.labels)
      json.Key("label").String(result.LabelOf(drift.moved_most[i]));
    json.EndObject();
  }
  json.EndArray().EndObject();
}

void PrintGroups(const DriftResult& result, JsonWriter& json) {
  json.Key("groups").BeginArray();
  for (const auto& [value, statistics] : result.groups) {
    json.BeginObject().Key("value").String(value).Key("rows").Integer(statistics.rows);
    json.Key("mean_l2").Number(statistics.Mean()).EndObject();
  }
  json.EndArray();
}

void PrintDriftJson(const DriftResult& result, Console& console) {
  JsonWriter json(console.sink());
  PrintCounts(result.members.front().rows, json.BeginObject());
  json.Key("aligned").Bool(result.alignment.has_value());
  json.Key("looks_rotated").Bool(result.looks_rotated);
  if (result.overlap) {
    json.Key("neighbour_overlap").BeginObject().Key("share").Number(result.overlap->share);
    json.Key("neighbours")
        .Integer(result.overlap->neighbours)
        .Key("sampled_rows")
        .Integer(result.overlap->sampled_rows)
        .EndObject();
  }
  if (!result.explanation.empty()) json.Key("explanation").String(result.explanation);
  if (!result.groups.empty()) PrintGroups(result, json);
  PrintMember(result.members.front(), result, json);
  json.Key("slots").BeginObject();
  for (const Member& slot : std::span(result.members).subspan(1)) PrintMember(slot, result, json);
  json.EndObject().EndObject();
}

void PrintDriftText(const DriftResult& result, Console& console) {
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable members({{""},
                     {"COMMON", kRight},
                     {"ONLY A", kRight},
                     {"ONLY B", kRight},
                     {"UNMOVED", kRight},
                     {"NOT FINITE", kRight},
                     {"MEAN L2", kRight},
                     {"MEAN COSINE", kRight}});
  for (const Member& member : result.members) {
    const RowCounts& rows = member.rows;
    const Drift& drift = member.drift;
    members.AddRow({member.name, FormatCount(rows.common), FormatCount(rows.only_a),
                    FormatCount(rows.only_b), FormatCount(drift.unmoved),
                    FormatCount(drift.non_finite), FormatRounded(drift.MeanL2()),
                    FormatRounded(drift.MeanCosine())});
  }
  members.Print(console);
  console.Print("\n");
  TextTable moved({{"MOVED MOST"}, {"L2", kRight}, {""}});
  const Member& weights = result.members.front();
  for (const std::string& id : weights.non_finite_ids) moved.AddRow({id, "not finite", ""});
  for (size_t i = 0; i < weights.ids.size(); ++i) {
    const MovedRow& row = weights.drift.moved_most[i];
    moved.AddRow({weights.ids[i], FormatRounded(row.l2), result.LabelOf(row)});
  }
  moved.Print(console);
  if (!result.groups.empty()) {
    TextTable groups({{"GROUP"}, {"ROWS", kRight}, {"MEAN L2", kRight}});
    for (const auto& [value, statistics] : result.groups)
      groups.AddRow({value, FormatCount(statistics.rows), FormatRounded(statistics.Mean())});
    console.Print("\n");
    groups.Print(console);
  }
  if (!result.explanation.empty()) console.Print('\n' + result.explanation + '\n');
  if (result.alignment) {
    console.Print(fmt::format("\nB's weights were rotated onto A's, as fitted to {}.\n",
                              Counted(result.alignment->fitted_rows, "row")));
    if (result.alignment->IsUnderdetermined())
      console.Print("There are too few rows for this width: any data would align well.\n");

  } else if (result.looks_rotated) {
    console.Print(
        "\nThese look like independent runs, rotated against each other, so the distances "
        "mean\nnothing. Try --align and --neighbours.\n");
  }
  if (result.overlap && std::isnan(result.overlap->share)) {
    console.Print(
        "\nToo few rows are finite and non-zero, so there are no neighbours to compare.\n");
  } else if (result.overlap) {
    console.Print(fmt::format("\nTop-{} neighbour overlap: {:.1f}% ({})\n",
                              result.overlap->neighbours, 100 * result.overlap->share,
                              Counted(result.overlap->sampled_rows, "sampled row")));
  }
}

Outcome RunDrift(const DriftArguments& options, Console& console) {
  constexpr int kMostSampled = 2000;
  if (options.top < 0 || options.neighbours < 0 || options.sample < 1 ||
      options.sample > kMostSampled)
    return absl::InvalidArgumentError(fmt::format(
        "--top and --neighbours cannot be negative, and --sample takes 1 to {}", kMostSampled));
  if (options.vocabulary_a.has_value() != options.vocabulary_b.has_value())
    return absl::InvalidArgumentError("--vocab-a and --vocab-b go together");
  CKPT_ASSIGN_OR_RETURN(const Comparison comparison, OpenComparison(options.shared, console));
  CKPT_ASSIGN_OR_RETURN(const size_t pair, FindItem(comparison.a(), options.variable));
  LabelsPtr labels;
  if ((options.labels || options.group_by || options.output) && CanJoinRowsOf(comparison, pair)) {
    CKPT_ASSIGN_OR_RETURN(
        labels, LabelsFor(options.labels ? options.labels : options.vocabulary_a,
                          comparison.a().model(), comparison.a()[pair].variable, console));
  }
  CKPT_ASSIGN_OR_RETURN(
      const DriftResult result,
      MeasureAll(options, comparison, pair, labels, ProgressLine(console, "Comparing").work()));
  (options.shared.json ? PrintDriftJson : PrintDriftText)(result, console);
  const auto is_same = [](const Member& each) {
    return each.drift.unmoved == each.rows.common + each.rows.only_a + each.rows.only_b;
  };
  return std::ranges::all_of(result.members, is_same) ? Exit::kDone : Exit::kDoneWithProblems;
}

}  // namespace

Command DriftCommand() {
  const auto options = std::make_shared<DriftArguments>();
  return {
      .name = "drift",
      .summary = "Show how far the rows of a table or matrix, and of its slots, moved",
      .details = R"(Rows join by id, by token if there are vocabularies, or else by number. Any row
that moved, was added or removed, or is not finite makes the exit status 1. After
--align, most rows move slightly because of rounding.

Examples:
  ckpt drift runs/stage1 runs/stage2 features/item_embedding
  ckpt drift runs/a runs/b items/embedding --labels items.tsv --group-by category
  ckpt drift runs/seed1 runs/seed2 encoder/embedding --align --neighbours 10)",
      .options = options->shared.Declare(
          {{"VARIABLE", "", "A table, or a matrix by its key or name in A", &options->variable},
           {"--vocab-a", "FILE", "A's tokens, one on each line", &options->vocabulary_a},
           {"--vocab-b", "FILE", "B's tokens", &options->vocabulary_b},
           {"--labels", "FILE",
            "A's labels, or a CSV or TSV file whose columns may explain the drift",
            &options->labels},
           {"--group-by", "COLUMN", "Give the mean drift for each value of this column",
            &options->group_by},
           {"-o,--output", "FILE.csv", "Write every common row, with all its figures",
            &options->output},
           {"--align", "", "First rotate B's weights onto A's (orthogonal Procrustes)",
            &options->align},
           {"--neighbours", "K", "Also measure the overlap of each row's K nearest neighbours",
            &options->neighbours},
           {"--sample", "N", "For --neighbours: sample at most N rows (200)", &options->sample},
           {"--top", "N", "List the N rows that moved most (10)", &options->top}}),
      .run = [options](Console& console) { return RunDrift(*options, console); }};
}

}  // namespace ckptscope::cli
