// Notices on keyed tables: their slots, and what eviction by age will do to their rows.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/analysis/scan.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/warmstart/notices/notice_parts.h"

namespace ckptscope {
namespace {

using Carry = Plan::Carry;

Remedy ExportCheckpoint(std::string title) {
  return {std::move(title), [](Plan& plan) { plan.form = std::string(kCheckpointForm); }};
}

struct Ages {
  int64_t ahead = 0;  // Rows whose version is later than the step.
  int64_t expired = 0;
  int64_t known = 0;
};

absl::StatusOr<Ages> CountAges(const Checkpoint& stored, const KeyedTable& table, int64_t step,
                               int64_t steps_to_live, const Work& work) {
  Ages all;
  const auto count = [&](Segment& segment) -> absl::StatusOr<MergeStep> {
    Ages part;
    CKPT_RETURN_IF_ERROR(segment.ForEachDoubles([&](std::span<double> versions) {
      for (const double version : versions) {
        if (version == -1) continue;
        const double age = static_cast<double>(step) - version;
        ++part.known;
        part.ahead += age < 0 ? 1 : 0;
        part.expired += steps_to_live > 0 && age > static_cast<double>(steps_to_live) ? 1 : 0;
      }
    }));
    return [&all, part] {
      all = {all.ahead + part.ahead, all.expired + part.expired, all.known + part.known};
    };
  };
  for (const TensorId versions : table.versions)
    CKPT_RETURN_IF_ERROR(ScanTensor(stored, versions, {work.stop}, count));
  return all;
}

bool IsDeepRec(const Mapping& mapping, size_t table) {
  return mapping.OriginOf(table).table->layout == KeyedTable::Layout::kDeepRec;
}

void AddSlotNotice(const Mapping& mapping, std::span<const size_t> tables,
                   std::vector<Notice>& notices) {
  std::vector<size_t> without_slots;
  std::ranges::copy_if(tables, std::back_inserter(without_slots), [&](size_t table) {
    return !std::ranges::all_of(mapping.target()[table].slots,
                                [&](size_t slot) { return mapping.loads[slot].is_selected; });
  });
  if (without_slots.empty()) return;
  const std::string which = without_slots.size() == 1
                                ? "The keyed table " + ListItems(mapping.target(), without_slots)
                                : Counted(std::ssize(without_slots), "keyed table");
  if (mapping.plan.form == kCheckpointForm) {
    notices.push_back({"table_slots_written", Severity::kNote,
                       which + " will get a slot row for every id, at its initial value, since the "
                               "export is a checkpoint.",
                       without_slots.front()});
    return;
  }
  const bool has_deep_rec =
      std::ranges::any_of(without_slots, [&](size_t table) { return IsDeepRec(mapping, table); });
  notices.push_back(
      {"table_without_slots",
       Severity::kWarning,
       fmt::format("{} would load without {} slots. Every id then has weights but no slot row{}.",
                   which, without_slots.size() == 1 ? "its" : "their",
                   has_deep_rec
                       ? ", which can leave DeepRec's slots short or uninitialised, and is the "
                         "likely cause of a crash on saving in its release 2204"
                       : ""),
       without_slots.front(),
       {ExportCheckpoint("Write fresh slot rows"), SetOptimizer(Carry::kCarried)}});
}

// Compares only row counts. Equal counts may still hide different ids, which `ckpt check` finds.
void AddSlotRowCountNotice(const Mapping& mapping, size_t table, std::vector<Notice>& notices) {
  if (!IsDeepRec(mapping, table)) return;
  const int64_t rows = mapping.OriginOf(table).table->rows;
  for (const size_t slot : mapping.target()[table].slots) {
    if (!mapping.loads[slot].IsLoaded() || mapping.OriginOf(slot).shape[0] == rows) continue;
    notices.push_back(
        {"slot_ids_differ",
         Severity::kWarning,
         fmt::format("In the source, {} has {} but its weights have {}. DeepRec may leave the rows "
                     "that either side lacks uninitialised.",
                     Printable(mapping.OriginOf(slot).path),
                     Counted(mapping.OriginOf(slot).shape[0], "id"), FormatCount(rows)),
         slot,
         {SetOptimizer(Carry::kFresh)}});
    return;
  }
}

absl::Status AddAgeNotices(const Mapping& mapping, size_t item, const Work& work,
                           std::vector<Notice>& notices) {
  const KeyedTable& table = *mapping.OriginOf(item).table;
  if (!IsDeepRec(mapping, item) || table.rows == 0) return absl::OkStatus();
  const int64_t steps_to_live = mapping.plan.steps_to_live;
  const int64_t new_step = mapping.NewStep();
  // In a checkpoint the versions move with the step, so that rows keep their age.
  const bool is_shifted = mapping.plan.form == kCheckpointForm;
  const int64_t step =
      is_shifted ? mapping.StepOfSource(mapping.loads[item].source).value_or(new_step) : new_step;
  const absl::StatusOr<Ages> ages =
      CountAges(mapping.SourceOf(item).model().stored(), table, step, steps_to_live, work);
  const auto warn = [&](const char* kind, const std::string& message,
                        std::vector<Remedy> remedies) {
    notices.push_back({kind, Severity::kWarning, message, item, std::move(remedies)});
  };
  if (!ages.ok()) {
    warn("unreadable", MessageOf(ages.status()), {});
    return work.CheckNotCancelled();
  }
  const std::string name = Printable(mapping.target()[item].path);
  if (ages->known == 0 && steps_to_live > 0) {
    warn("table_without_versions",
         fmt::format("{} has no versions. Its {} will all be stamped at the first save, and those "
                     "not trained "
                     "in the {} after it will expire together.",
                     name, Counted(table.rows, "row"), Counted(steps_to_live, "step")),
         {});
  }
  if (ages->known == 0 && steps_to_live == 0) {
    notices.push_back(
        {"table_without_versions", Severity::kNote,
         name + " has no versions. If the new run evicts by age, give its steps to live.", item});
  }
  if (ages->ahead > 0) {
    warn("versions_beyond_step",
         fmt::format("In {}, {} of the rows have versions beyond step {}, so they will outlive "
                     "steps_to_live.",
                     name, FormatShare(ages->ahead, table.rows), FormatCount(step)),
         is_shifted
             ? std::vector<Remedy>()
             : std::vector{ExportCheckpoint("Shift the versions"), SetStep(Carry::kCarried)});
  }
  if (2 * ages->expired > table.rows) {
    warn("table_about_to_expire",
         fmt::format(
             "In {}, {} of the rows are more than {} old, so the first save will evict them.", name,
             FormatShare(ages->expired, table.rows), Counted(steps_to_live, "step")),
         {});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddTableNotices(const Mapping& mapping, const Work& work,
                             std::vector<Notice>& notices) {
  std::vector<size_t> tables = mapping.LoadedItems();
  std::erase_if(tables, [&](size_t i) {
    return mapping.target()[i].table == nullptr || mapping.target()[i].weight;
  });
  AddSlotNotice(mapping, tables, notices);
  for (const size_t table : tables) {
    AddSlotRowCountNotice(mapping, table, notices);
    CKPT_RETURN_IF_ERROR(AddAgeNotices(mapping, table, work, notices));
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
