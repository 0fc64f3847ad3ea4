#include <set>

#include <fmt/format.h>

#include "core/analysis/global_step.h"
#include "core/analysis/rows/id_join.h"
#include "core/base/text.h"
#include "core/findings/checks.h"

namespace ckptscope {
namespace {

using Column = Rows::Column;

// Counts rows, and keeps the first few.
class RowTally {
 public:
  explicit RowTally(size_t most) : most_(most) {}

  void Add(int64_t row) {
    ++count_;
    first_.insert(row);
    if (first_.size() > most_) first_.erase(std::prev(first_.end()));
  }

  // Prefixes `finding.message` with the count, such as "3 ids ".
  void Report(Inspection& inspection, VariableId variable, const Rows& rows,
              Finding finding) const {
    if (count_ == 0) return;
    finding.subject = inspection.model.SubjectOf(variable);
    finding.tensor = inspection.model.variable(variable).tensors.front();
    finding.message = Counted(count_, "id") + " " + finding.message;
    for (const int64_t row : first_) {
      if (auto id = rows.IdOf(row); id.ok()) finding.ids.push_back(*std::move(id));
    }
    inspection.findings.push_back(std::move(finding));
  }

 private:
  size_t most_;
  int64_t count_ = 0;
  std::set<int64_t> first_;
};

RowTally RowsWhere(const Inspection& inspection, const Rows& rows, Column column,
                   absl::FunctionRef<bool(int64_t)> is_bad) {
  RowTally tally(inspection.options.most_ids);
  rows.ForEachRun(false, inspection.work,
                  [&](Extent run) -> absl::StatusOr<MergeStep> {
                    CKPT_ASSIGN_OR_RETURN(std::vector<int64_t> numbers,
                                          rows.IntegersOf(column, run));
                    return [&, run, numbers = std::move(numbers)] {
                      for (int64_t i = 0; i < run.length; ++i) {
                        if (is_bad(numbers[i])) tally.Add(run.start + i);
                      }
                    };
                  })
      .IgnoreError();
  return tally;
}

void CheckDuplicates(Inspection& inspection, VariableId variable, const Rows& rows) {
  RowTally repeated(inspection.options.most_ids);
  JoinIds(rows, nullptr, inspection.work, [&](auto found, auto) {
    if (found.size() > 1) repeated.Add(found.front());
  }).IgnoreError();
  repeated.Report(inspection, variable, rows,
                  {.kind = "duplicate_key",
                   .message = "with more than one row",
                   .advice = "A restore keeps one row of each and silently drops the others. "
                             "Use another save if the rows differ."});
}

void CheckSlot(Inspection& inspection, VariableId weight, const Rows& weights, VariableId slot) {
  const Rows rows(inspection.model, slot);
  if (!inspection.IsReadable(slot) || HaveSameIdChecksums(weights, rows)) return;
  CheckDuplicates(inspection, slot, rows);
  RowTally lacking(inspection.options.most_ids);
  RowTally stray(inspection.options.most_ids);
  JoinIds(weights, &rows, inspection.work, [&](auto in_weights, auto in_slot) {
    if (in_slot.empty()) lacking.Add(in_weights.front());
    if (in_weights.empty()) stray.Add(in_slot.front());
  }).IgnoreError();
  const std::string& name = inspection.model.meaning(slot).slot.str();
  stray.Report(inspection, weight, rows,
               {.kind = "slot_row_without_weights",
                .message = fmt::format("in the slot {} but not in the weights", name),
                .advice = "Workers added ids during the save. After a restore their weights may be "
                          "uninitialised, and turn huge or NaN. Use another save."});
  lacking.Report(inspection, weight, weights,
                 {.kind = "weights_without_slot_row",
                  .severity = Severity::kWarning,
                  .message = fmt::format("in the weights but not in the slot {}", name),
                  .advice = "That is usual after a warm start without slots, but newer DeepRec may "
                            "leave those slot rows uninitialised. Watch the first steps."});
}

void CheckDeepRecRules(Inspection& inspection, VariableId variable, const Rows& rows) {
  if (!rows.has_text_ids()) {
    RowsWhere(inspection, rows, Column::kIds, [](int64_t id) { return id < 0 && id % 1000 != 0; })
        .Report(inspection, variable, rows,
                {.kind = "unsavable_negative_key",
                 .severity = Severity::kWarning,
                 .message = "below zero and not a multiple of 1000",
                 .advice = "DeepRec silently drops such rows at the next save. Make the ids "
                           "non-negative where they are hashed."});
  }
  const std::optional<int64_t> step = KnownStepOf(inspection.model);
  if (!step || !rows.Has(Column::kVersions)) return;
  RowsWhere(inspection, rows, Column::kVersions, [&](int64_t version) { return version > *step; })
      .Report(inspection, variable, rows,
              {.kind = "version_after_global_step",
               .severity = Severity::kWarning,
               .message = fmt::format("last updated after the global step, {}", *step),
               .advice = "Eviction by age keeps these rows too long. Restore the global step along "
                         "with the table, or reset the versions."});
}

}  // namespace

void CheckTables(Inspection& inspection) {
  const Model& model = inspection.model;
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    const Variable& variable = model.variable(id);
    // Skip dense tables, whose empty buckets all share one id.
    if (variable.table == nullptr || variable.slot_of ||
        variable.table->layout == KeyedTable::Layout::kDenseLookup || !inspection.IsReadable(id))
      continue;
    const Rows rows(model, id);
    CheckDuplicates(inspection, id, rows);
    for (const VariableId slot : variable.slots) {
      if (model.variable(slot).table != nullptr) CheckSlot(inspection, id, rows, slot);
    }
    if (variable.table->layout == KeyedTable::Layout::kDeepRec)
      CheckDeepRecRules(inspection, id, rows);
  }
}

}  // namespace ckptscope
