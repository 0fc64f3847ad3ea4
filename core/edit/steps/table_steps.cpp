// These steps always write tables that follow their library's rules, even from faulty input:
// weights and slots have the same ids, each id occurs once, and each id is in the right partition.

#include <algorithm>
#include <cmath>
#include <set>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/analysis/global_step.h"
#include "core/analysis/rows/id_join.h"
#include "core/analysis/statistics/difference.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"
#include "core/edit/computed/repartition.h"
#include "core/edit/eviction.h"
#include "core/edit/steps/steps.h"
#include "core/model/summary.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

using Layout = KeyedTable::Layout;

absl::Status ForEachId(const TensorHandle& ids, const Work& work,
                       absl::FunctionRef<void(int64_t row, int64_t id)> visit) {
  return ForEachRegion(*ids.checkpoint, ids.id, WholeBox(ids.info().shape), work,
                       [&](const Region& region, int64_t first) {
                         for (int64_t i = 0; i < region.count; ++i)
                           visit(first + i,
                                 static_cast<int64_t>(ToInteger(region.dtype, region.NumberAt(i))));
                         return true;
                       });
}

class TableRewriter {
 public:
  TableRewriter(Editor& editor, VariableId variable)
      : editor_(editor),
        model_(editor.model()),
        variable_(variable),
        table_(*model_.variable(variable).table),
        rows_(model_, variable),
        tensors_(TensorsOf(editor.tensors(), model_.stored(), table_)) {
    request_.is_dropped.resize(rows_.count());
  }

  // If rows share an id, the last row decides, because a restore keeps only the last row.
  absl::Status Evict(Step::Action action, double threshold) {
    CKPT_ASSIGN_OR_RETURN(const std::vector<double> measures,
                          MeasureRows(model_, variable_, action, editor_.work()));
    for (size_t row = 0; row < measures.size(); ++row)
      request_.is_dropped[row] = IsEvicted(action, measures[row], threshold);
    const int64_t evicted =
        std::count(request_.is_dropped.begin(), request_.is_dropped.end(), true);
    editor_.Note(fmt::format("{} keeps {} of {}.", Printable(table_.name),
                             FormatCount(rows_.count() - evicted), Counted(rows_.count(), "row")));
    if (action != Step::Action::kEvictSteps) return absl::OkStatus();
    CKPT_ASSIGN_OR_RETURN(const int64_t step, GlobalStepOf(model_));
    for (auto& partition : tensors_)
      partition.at("-versions") = Substituted(partition.at("-versions"), kUnknownVersion, step);
    return absl::OkStatus();
  }

  void SetPartitions(size_t count) { request_.partitions = count; }

  absl::Status Write() {
    CKPT_RETURN_IF_ERROR(CheckColumnsAreWhole());
    CKPT_RETURN_IF_ERROR(DropFaultyRows());
    std::vector<VariableId> members = {variable_};
    for (const VariableId slot : model_.variable(variable_).slots) {
      if (model_.variable(slot).table == nullptr) continue;
      CKPT_ASSIGN_OR_RETURN(request_.slots.emplace_back(), InOrderOfWeights(slot));
      members.push_back(slot);
    }
    CKPT_ASSIGN_OR_RETURN(const std::vector<TableTensors> repartitioned,
                          RepartitionRows(tensors_, table_.layout, request_, editor_.work()));
    for (size_t i = 0; i < members.size(); ++i)
      CKPT_RETURN_IF_ERROR(Store(members[i], repartitioned[i]));
    return absl::OkStatus();
  }

 private:
  void NoteRepair(int64_t count, std::string_view what) {
    if (count > 0)
      editor_.Note(fmt::format("{}: {} {}.", Printable(table_.name), Counted(count, "id"), what));
  }

  // Fails if a column does not have one entry per id, since that column would be written empty.
  absl::Status CheckColumnsAreWhole() const {
    for (const std::string suffix :
         {"-versions", "-freqs", "-keys_filtered", "-versions_filtered", "-freqs_filtered"}) {
      const bool has_any = std::ranges::any_of(tensors_, [&](const auto& partition) {
        return partition.contains(suffix) && ElementCount(partition.at(suffix).info().shape) > 0;
      });
      if (has_any && !StackedColumn(tensors_, suffix))
        return absl::InvalidArgumentError(
            fmt::format("the {} of {} do not have one entry per id, and would be lost",
                        suffix.substr(1), Quoted(table_.name)));
    }
    return absl::OkStatus();
  }

  absl::Status DropFaultyRows() {
    int64_t repeated = 0;
    CKPT_RETURN_IF_ERROR(JoinIds(rows_, nullptr, editor_.work(), [&](auto found, auto) {
      repeated += found.size() > 1 ? 1 : 0;
      for (const int64_t row : found.first(found.size() - 1)) request_.is_dropped[row] = true;
    }));
    NoteRepair(repeated, "with several rows; the last row is kept");
    if (table_.layout != Layout::kDeepRec) return absl::OkStatus();

    std::vector<std::pair<int64_t, int64_t>> filtered;
    if (const TensorHandle ids = StackedColumn(tensors_, "-keys_filtered")) {
      CKPT_RETURN_IF_ERROR(ForEachId(
          ids, editor_.work(), [&](int64_t row, int64_t id) { filtered.emplace_back(id, row); }));
    }
    std::ranges::sort(filtered);
    request_.is_filtered_dropped.resize(filtered.size());
    int64_t negative = 0;
    int64_t admitted = 0;
    CKPT_RETURN_IF_ERROR(
        ForEachId(rows_.HandleOf(Rows::Column::kIds), editor_.work(), [&](int64_t row, int64_t id) {
          if (id % kBuckets < 0 && !request_.is_dropped[row]) {
            request_.is_dropped[row] = true;
            ++negative;
          }
          for (const auto& duplicate :
               std::ranges::equal_range(filtered, id, {}, &std::pair<int64_t, int64_t>::first)) {
            request_.is_filtered_dropped[duplicate.second] = true;
            ++admitted;
          }
        }));
    NoteRepair(negative, "dropped for being negative, as DeepRec's next save would");
    NoteRepair(admitted, "already admitted, and so removed from the filtered list");
    return absl::OkStatus();
  }

  // Returns the slot's rows, reordered to match the rows of the weights.
  absl::StatusOr<TensorHandle> InOrderOfWeights(VariableId slot) {
    const Rows own(model_, slot);
    CKPT_ASSIGN_OR_RETURN(TensorHandle values, NumbersOf(editor_, slot));
    // This also verifies both lists of ids.
    CKPT_ASSIGN_OR_RETURN(const Difference ids,
                          CompareTensors(rows_.HandleOf(Rows::Column::kIds),
                                         own.HandleOf(Rows::Column::kIds), {editor_.work().stop}));
    if (ids.is_identical && own.count() == rows_.count()) return values;

    std::vector<int64_t> partners(rows_.count(), -1);
    int64_t lacking = 0;
    int64_t stray = 0;
    CKPT_RETURN_IF_ERROR(JoinIds(rows_, &own, editor_.work(), [&](auto in_weights, auto in_slot) {
      stray += in_weights.empty() ? 1 : 0;
      lacking += in_slot.empty() && !request_.is_dropped[in_weights.back()] ? 1 : 0;
      if (!in_weights.empty() && !in_slot.empty()) partners[in_weights.back()] = in_slot.back();
    }));
    const std::string name = Printable(model_.meaning(slot).slot);
    NoteRepair(stray, fmt::format("without weights dropped from the slot {}", name));
    NoteRepair(lacking, fmt::format("given a fresh row in the slot {}", name));
    const auto moves = std::make_shared<Moves>();
    for (int64_t row = 0; row < rows_.count(); ++row) {
      if (partners[row] >= 0) AddMove(*moves, {row, partners[row], 1});
    }
    Shape shape = values.info().shape;
    shape[0] = rows_.count();
    return Rearranged(Constant(LayoutOf(values.info().dtype, shape),
                               lacking > 0 ? editor_.InitialValue(slot) : 0),
                      values, 0, moves);
  }

  absl::Status Store(VariableId member, const TableTensors& repartitioned) {
    const KeyedTable& own = *model_.variable(member).table;
    if (!request_.partitions && table_.layout != Layout::kDeepRec &&
        own.keys.size() == repartitioned.size()) {
      AddTable(repartitioned, StemsOf(model_.stored(), own), editor_.tensors());
      return absl::OkStatus();
    }
    editor_.Drop(member);
    TensorsByKey added;
    AddTable(repartitioned, StemsFor(model_.stored(), own, table_.name, repartitioned.size()),
             added);
    for (const auto& [key, tensor] : added) CKPT_RETURN_IF_ERROR(editor_.Add(key, tensor));
    return absl::OkStatus();
  }

  Editor& editor_;
  const Model& model_;
  VariableId variable_;
  const KeyedTable& table_;
  Rows rows_;
  TableTensors tensors_;
  Repartition request_;
};

std::string ObstacleTo(const Step& step, const Editor& editor, const KeyedTable& table) {
  const Checkpoint& stored = editor.model().stored();
  if (!table.slot.empty()) return "is a slot whose table is not known";
  if (table.layout == Layout::kDenseLookup) return "is a dense table, whose rows are its buckets";
  if (!IsInteger(stored.tensor(table.keys.front()).dtype) ||
      !IsNumeric(stored.tensor(table.values.front()).dtype))
    return "holds text";
  if (step.action == Step::Action::kRepartition &&
      (!CanRepartition(stored, table) || editor.has_positional_keys()))
    return "has no partitions that a program would look for";
  return ObstacleToEviction(editor.model(), table, step.action);
}

}  // namespace

absl::StatusOr<std::vector<VariableId>> SelectTables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> selected, editor.Select(step.subject));
  std::vector<VariableId> tables;
  std::set<VariableId> seen;
  std::string obstacle = "there is no keyed table among the selected variables";
  for (const VariableId named : selected) {
    const VariableId variable = editor.model().variable(named).slot_of.value_or(named);
    const KeyedTable* table = editor.model().variable(variable).table;
    if (table == nullptr || !seen.insert(variable).second) continue;
    if (const std::string why = ObstacleTo(step, editor, *table); why.empty()) {
      tables.push_back(variable);
    } else {
      obstacle = Quoted(table->name) + " " + why;
      editor.Note(obstacle + ", and is left alone.");
    }
  }
  if (tables.empty()) return absl::NotFoundError(obstacle);
  for (const Summary summary = Summary::Of(editor.model());
       const VariableId slot : summary.slots_without_weights) {
    if (const KeyedTable* stray = editor.model().variable(slot).table;
        stray != nullptr && !seen.contains(slot))
      editor.Note(Quoted(stray->name) + " " + ObstacleTo(step, editor, *stray) +
                  ", and is left alone.");
  }
  return tables;
}

absl::Status EvictRows(Editor& editor, const Step& step) {
  double threshold = 0;
  if (!absl::SimpleAtod(step.value, &threshold) || !std::isfinite(threshold) || threshold < 0)
    return absl::InvalidArgumentError(Quoted(step.value) + " is not a number from 0 up");
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> tables, SelectTables(editor, step));
  for (const VariableId table : tables) {
    TableRewriter rewriter(editor, table);
    CKPT_RETURN_IF_ERROR(rewriter.Evict(step.action, threshold));
    CKPT_RETURN_IF_ERROR(rewriter.Write());
  }
  return absl::OkStatus();
}

absl::Status RepartitionTables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const int64_t count, CountOf(step, 1, kBuckets));
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> tables, SelectTables(editor, step));
  for (const VariableId table : tables) {
    if (editor.model().variable(table).table->layout == Layout::kRecommendersAddons)
      editor.Note("Ids go to the shard id mod N, as in CPU builds of Recommenders-Addons.");
    TableRewriter rewriter(editor, table);
    rewriter.SetPartitions(count);
    CKPT_RETURN_IF_ERROR(rewriter.Write());
  }
  return absl::OkStatus();
}

absl::Status RepairTables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<VariableId> tables, SelectTables(editor, step));
  for (const VariableId table : tables) CKPT_RETURN_IF_ERROR(TableRewriter(editor, table).Write());
  return absl::OkStatus();
}

}  // namespace ckptscope
