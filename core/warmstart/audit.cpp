#include "core/warmstart/audit.h"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/format.h>

#include "core/analysis/global_step.h"
#include "core/analysis/rows/row_join.h"
#include "core/analysis/statistics/statistics.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/warmstart/loaded_values.h"
#include "core/warmstart/notices/notice_parts.h"

namespace ckptscope {
namespace {

// Counts the rows that are bit-identical and not all zeros.
absl::StatusOr<int64_t> CountCopiedRows(const RowJoin& join, const Work& work) {
  int64_t copied = 0;
  CKPT_RETURN_IF_ERROR(join.ForEachRun(
      {Rows::Column::kValues}, work, [&](const JoinedRun& run) -> absl::StatusOr<MergeStep> {
        const Region& a = run.a;
        const Region& b = run.b.front();
        const size_t width = join.a().dim() * WidthOf(a.dtype);
        int64_t count = 0;
        for (size_t row = 0; a.dtype == b.dtype && row < run.rows.size(); ++row) {
          const auto bytes = std::span(a.numbers).subspan(row * width, width);
          if (std::ranges::equal(bytes, std::span(b.numbers).subspan(row * width, width)) &&
              std::ranges::any_of(bytes, [](std::byte each) { return each != std::byte{}; }))
            ++count;
        }
        return [&copied, count] { copied += count; };
      }));
  return copied;
}

absl::StatusOr<Difference> CompareKeyed(const Mapping& mapping, size_t item, const Work& work,
                                        AuditEntry& entry) {
  const Model& source = mapping.SourceOf(item).model();
  const Model& target = mapping.target().model();
  CKPT_RETURN_IF_ERROR(VerifyVariable(source, mapping.OriginOf(item).variable, {work.stop}));
  CKPT_RETURN_IF_ERROR(VerifyVariable(target, mapping.target()[item].variable, work));
  CKPT_ASSIGN_OR_RETURN(const RowJoin join,
                        RowJoin::Of(Rows(source, mapping.OriginOf(item).variable),
                                    Rows(target, mapping.target()[item].variable),
                                    RowJoin::Repeats::kLastCounts, work));
  entry.detail =
      fmt::format("{} of {} kept, {} new", FormatCount(join.common()),
                  Counted(join.common() + join.only_a(), "id"), FormatCount(join.only_b()));
  // Eviction removes some rows, but a table that lost most of its rows gets a relative L2 of 1.
  if (join.only_a() > join.common())
    return Difference{.is_identical = false, .squares_of_a = 1, .squares_of_change = 1};
  CKPT_ASSIGN_OR_RETURN(Difference difference,
                        CompareColumn(join, Rows::Column::kValues, {work.stop}));
  difference.is_identical &= join.only_a() == 0;
  if (difference.is_identical || entry.role != Role::kWeight) return difference;
  // Rare ids are not trained, so unchanged rows identify the source even if other rows moved far.
  CKPT_ASSIGN_OR_RETURN(const int64_t copied, CountCopiedRows(join, {work.stop}));
  // Freshly initialised rows have a cosine near zero with the source's rows, even after training.
  const double cosine = difference.Cosine().value_or(0);
  const double by_chance = std::max(0.2, 5 / std::sqrt(static_cast<double>(difference.compared)));
  entry.resembles_source = (copied > 0 && copied >= join.common() / 100) || cosine > by_chance;
  entry.detail += copied > 0 ? fmt::format(", {} unchanged", FormatCount(copied))
                             : fmt::format(", none unchanged, cosine {:.2f}", cosine);
  return difference;
}

void Compare(const Mapping& mapping, size_t number, double close_below, const Work& work,
             AuditEntry& entry) {
  const Item& item = mapping.target()[number];
  const Item origin = mapping.ConvertedOriginOf(number);
  const Load& load = mapping.loads[number];
  const bool is_adapted =
      load.IsLoaded() && IsNumeric(item.dtype) && (load.IsAdapted() || !load.parts.empty());
  entry.source_key = origin.key;
  entry.evidence = load.evidence;
  entry.verdict = Verdict::kDifferent;
  if (!is_adapted && !item.HasShapeOf(origin)) {
    entry.detail = fmt::format("{} against the source's {}", FormatShape(item.shape),
                               FormatShape(origin.shape));
    return;
  }
  // Elements that the source does not provide are compared with themselves.
  const TensorHandle own = mapping.target().ValuesOf(number);
  const absl::StatusOr<Difference> difference =
      item.table != nullptr ? CompareKeyed(mapping, number, work, entry)
                            : CompareTensors(is_adapted ? LoadedValues(mapping, number, own, own)
                                                        : SourceValues(mapping, number),
                                             own, work);
  if (!difference.ok()) {
    entry.verdict = Verdict::kUnreadable;
    entry.detail = MessageOf(difference.status());
    return;
  }
  if (IsNumeric(item.dtype) && IsNumeric(origin.dtype))
    entry.relative_l2 = difference->RelativeL2();
  if (difference->non_finite_changes > 0) {
    entry.detail = Counted(difference->non_finite_changes, "value") + " not finite on one side";
  } else if (difference->is_identical) {
    entry.verdict = Verdict::kExact;
  } else if (entry.resembles_source || (entry.relative_l2 && *entry.relative_l2 < close_below)) {
    entry.verdict = Verdict::kClose;
  }
  entry.is_all_zeros =
      difference->is_identical && entry.relative_l2 && difference->squares_of_a == 0;
  if (entry.is_all_zeros) entry.detail = "all zeros in both";
}

bool IsMatrix(const Item& item) { return item.role == Role::kWeight && item.shape.size() >= 2; }

bool HasOneValue(const TensorHandle& tensor, const Work& work) {
  const absl::StatusOr<Statistics> found =
      ComputeStatistics(*tensor.checkpoint, tensor.id, {work.stop});
  return found.ok() && found->count > 1 && found->figures &&
         found->figures->min == found->figures->max;
}

// Marks variables that still have initial values. A scale or variance starts at one, which would
// otherwise count as close to most trained values.
void FindUntrained(const Mapping& mapping, const Work& work, Audit& audit) {
  const Side& target = mapping.target();
  const bool is_first_save = KnownStepOf(target.model()) == 0 && !audit.has_trained;
  for (size_t i = 0; i < target.size(); ++i) {
    AuditEntry& entry = audit.entries[i];
    if ((entry.verdict != Verdict::kClose && entry.verdict != Verdict::kDifferent) ||
        !entry.relative_l2 || !target[i].IsModelState() || target[i].table != nullptr ||
        (IsMatrix(target[i]) && entry.verdict == Verdict::kDifferent))
      continue;
    if (HasOneValue(target.ValuesOf(i), work) &&
        !HasOneValue(mapping.SourceOf(i).ValuesOf(*mapping.loads[i].origin), work)) {
      entry.detail = "all values are equal, as before training";
    } else if (is_first_save && !IsMatrix(target[i]) &&
               target[i].dtype == mapping.OriginOf(i).dtype) {
      entry.detail = "the values differ, although the run has taken no step";
    } else {
      continue;
    }
    entry.verdict = Verdict::kDifferent;
    entry.is_untrained = true;
  }
}

// Flags only clear cases, because training quickly changes slots and counters, while a scale stays
// near its initial value of 1.
bool ContradictsPlan(const Item& item, const AuditEntry& entry, bool has_trained) {
  if (entry.was_planned == true) {
    const bool may_move = has_trained && !IsMatrix(item) && !entry.is_untrained;
    return entry.verdict == Verdict::kAbsent || (entry.verdict == Verdict::kDifferent && !may_move);
  }
  if (item.role == Role::kOther || entry.is_all_zeros) return false;
  return entry.verdict == Verdict::kExact || (entry.verdict == Verdict::kClose && IsMatrix(item));
}

void AddUnpaired(const Mapping& mapping, Audit& audit) {
  for (size_t number = 0; number < mapping.inputs.sources.size(); ++number) {
    const Side& source = *mapping.inputs.sources[number];
    std::vector<bool> is_paired(source.size());
    for (const Load& load : mapping.loads) {
      for (const size_t origin : load.source == number ? load.Origins() : std::vector<size_t>())
        is_paired[origin] = true;
    }
    for (size_t i = 0; i < source.size(); ++i) {
      if (is_paired[i]) continue;
      audit.entries.push_back({.path = source[i].path,
                               .source_key = source[i].key,
                               .role = source[i].role,
                               .detail = "only in the source"});
    }
  }
}

}  // namespace

std::string_view VerdictName(Verdict verdict) {
  constexpr std::array<std::string_view, kVerdictCount> kNames = {"exact", "close", "different",
                                                                  "absent", "unreadable"};
  return kNames.at(static_cast<size_t>(verdict));
}

int64_t Audit::Count(Verdict verdict) const {
  return std::ranges::count(entries, verdict, &AuditEntry::verdict);
}

int64_t Audit::UnexpectedCount() const {
  return std::ranges::count_if(entries, &AuditEntry::is_unexpected);
}

std::string Audit::Summary() const {
  const auto is_in_model = [](const AuditEntry& entry) {
    return !entry.key.empty() &&
           (entry.role == Role::kWeight || entry.role == Role::kMovingStatistic);
  };
  std::array<int64_t, kVerdictCount> counts{};
  int64_t only_in_source = 0;
  bool has_statistics = false;
  for (const AuditEntry& entry : entries) {
    only_in_source += entry.key.empty() ? 1 : 0;
    if (!is_in_model(entry)) continue;
    ++counts.at(static_cast<size_t>(entry.verdict));
    has_statistics |= entry.role == Role::kMovingStatistic;
  }
  const auto count = [&](Verdict verdict) { return counts.at(static_cast<size_t>(verdict)); };
  const int64_t in_model = std::reduce(counts.begin(), counts.end());
  std::string text = fmt::format(
      "Of the run's {}{}, {} copied exactly, {} close, {} different and {} absent from the source.",
      Counted(in_model, "weight"), has_statistics ? " and moving statistics" : "",
      FormatCount(count(Verdict::kExact)), FormatCount(count(Verdict::kClose)),
      FormatCount(count(Verdict::kDifferent)), FormatCount(count(Verdict::kAbsent)));
  if (only_in_source > 0)
    text +=
        fmt::format(" The source has {} that the run lacks.", Counted(only_in_source, "variable"));
  if (Count(Verdict::kUnreadable) > 0)
    text += fmt::format(" {} could not be read.", Counted(Count(Verdict::kUnreadable), "variable"));
  if (std::ranges::none_of(entries,
                           [](const AuditEntry& entry) { return entry.was_planned.has_value(); }))
    return text;
  if (UnexpectedCount() == 0) return text + " That is as planned.";
  return text + fmt::format(" {} did not match the plan.{}", Counted(UnexpectedCount(), "variable"),
                            has_trained ? " The run has trained since, which can explain that; an "
                                          "earlier save would give a clear answer."
                                        : "");
}

absl::StatusOr<Audit> AuditWarmStart(const Mapping& mapping, const AuditOptions& options,
                                     const Work& work) {
  const Side& target = mapping.target();
  for (const Item& item : target.items())
    work.Expect(ElementCount(item.shape) * WidthOf(item.dtype));
  Audit audit;
  for (size_t i = 0; i < target.size(); ++i) {
    AuditEntry& entry = audit.entries.emplace_back(
        AuditEntry{.path = target[i].path, .key = target[i].key, .role = target[i].role});
    if (options.checks_against_plan) entry.was_planned = mapping.loads[i].is_selected;
    if (!mapping.loads[i].origin) {
      entry.detail = "not in the source";
    } else {
      Compare(mapping, i, options.close_below, work, entry);
    }
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  }
  for (size_t i = 0; i < target.size(); ++i) {
    const AuditEntry& entry = audit.entries[i];
    audit.has_trained |=
        IsMatrix(target[i]) && entry.was_planned == true && entry.verdict == Verdict::kClose;
  }
  FindUntrained(mapping, work, audit);
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  for (size_t i = 0; i < target.size() && options.checks_against_plan; ++i)
    audit.entries[i].is_unexpected =
        ContradictsPlan(target[i], audit.entries[i], audit.has_trained);
  AddUnpaired(mapping, audit);
  std::vector<Notice> notices;
  AddSourceNotices(mapping, notices);
  for (Notice& notice : notices) audit.caveats.push_back(std::move(notice.message));
  std::ranges::stable_sort(audit.entries, {}, &AuditEntry::role);
  return audit;
}

}  // namespace ckptscope
