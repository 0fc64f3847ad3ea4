#include <fmt/format.h>

#include "app/cli/compare_inputs.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "app/cli/text_table.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/compare/drift.h"

namespace ckptscope::cli {
namespace {

struct DriftArguments {
  CompareOptions shared;
  std::string variable;
  std::optional<std::string> vocabulary_a;
  std::optional<std::string> vocabulary_b;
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

  std::string LabelOf(const MovedRow& row) const {
    return vocabulary && row.rows.a < std::ssize(vocabulary->old_tokens)
               ? std::string(vocabulary->old_tokens[row.rows.a])
               : "";
  }
};

absl::StatusOr<Member> Measure(std::string name, const RowJoin& join, DriftOptions how,
                               const Work& work) {
  how.has_distributions = false;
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

absl::StatusOr<DriftResult> MeasureAll(const DriftArguments& options, const Comparison& comparison,
                                       const Work& work) {
  DriftResult result;
  if (options.vocabulary_a) {
    CKPT_ASSIGN_OR_RETURN(result.vocabulary, VocabularyCache().Map(*options.vocabulary_a,
                                                                   options.vocabulary_b.value()));
  }
  CKPT_ASSIGN_OR_RETURN(const size_t pair, FindItem(comparison.a(), options.variable));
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
  }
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
    if (result.vocabulary) json.Key("label").String(result.LabelOf(drift.moved_most[i]));
    json.EndObject();
  }
  json.EndArray().EndObject();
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
  CKPT_ASSIGN_OR_RETURN(const DriftResult result,
                        MeasureAll(options, comparison, ProgressLine(console, "Comparing").work()));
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
  ckpt drift runs/seed1 runs/seed2 encoder/embedding --align --neighbours 10)",
      .options = options->shared.Declare(
          {{"VARIABLE", "", "A table, or a matrix by its key or name in A", &options->variable},
           {"--vocab-a", "FILE", "A's tokens, one on each line", &options->vocabulary_a},
           {"--vocab-b", "FILE", "B's tokens", &options->vocabulary_b},
           {"--align", "", "First rotate B's weights onto A's (orthogonal Procrustes)",
            &options->align},
           {"--neighbours", "K", "Also measure the overlap of each row's K nearest neighbours",
            &options->neighbours},
           {"--sample", "N", "For --neighbours: sample at most N rows (200)", &options->sample},
           {"--top", "N", "List the N rows that moved most (10)", &options->top}}),
      .run = [options](Console& console) { return RunDrift(*options, console); }};
}

}  // namespace ckptscope::cli
