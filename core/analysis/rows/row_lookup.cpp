#include "core/analysis/rows/row_lookup.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

absl::StatusOr<std::optional<std::vector<double>>> ValuesOfId(const Rows& rows,
                                                              const std::string& id,
                                                              const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const std::optional<int64_t> row, rows.Find(id, work));
  if (!row) return std::nullopt;
  CKPT_ASSIGN_OR_RETURN(RowBlock block, rows.Read({*row, 1}));
  return std::optional(std::move(block.values));
}

}  // namespace

bool RowDetail::IsAnywhere() const {
  return summary ||
         std::ranges::any_of(slots, [](const SlotRow& slot) { return slot.values.has_value(); });
}

std::string RowDetail::Mismatch() const {
  std::vector<std::string> differing;
  for (const SlotRow& slot : slots) {
    if (slot.values.has_value() != summary.has_value()) differing.push_back(slot.slot);
  }
  if (differing.empty())
    return earlier_rows.empty() ? "" : "This id has more than one row; a restore keeps the last.";
  return summary
             ? fmt::format("This id has weights, but no row in {}.", fmt::join(differing, " or "))
             : fmt::format("This id has a row in {}, but no weights.",
                           fmt::join(differing, " and "));
}

// NOLINTNEXTLINE(misc-no-recursion): a query is trimmed only once.
absl::StatusOr<RowDetail> LookUpRow(const Model& model, VariableId variable,
                                    const std::string& query, const Labels* labels,
                                    size_t neighbours, const Work& work) {
  const Rows rows(model, variable);
  RowDetail detail{.id = query, .dtype = rows.InfoOf(Rows::Column::kValues).dtype};
  CKPT_ASSIGN_OR_RETURN(const std::vector<int64_t> found, rows.FindAll(query, work));
  std::optional<int64_t> row;
  for (const int64_t later : found) {
    if (const std::optional<int64_t> earlier = std::exchange(row, later)) {
      CKPT_ASSIGN_OR_RETURN(RowBlock block, rows.Read({*earlier, 1}));
      detail.earlier_rows.push_back(std::move(block.values));
    }
  }
  if (!row && labels != nullptr) row = labels->Find(query);
  // A pasted id often has white space around it.
  if (const std::string_view bare = Trimmed(query); !row && !bare.empty() && bare != query)
    return LookUpRow(model, variable, std::string(bare), labels, neighbours, work);
  if (row) {
    CKPT_ASSIGN_OR_RETURN(detail.summary, SummarizeRow(rows, *row));
    CKPT_ASSIGN_OR_RETURN(RowBlock block, rows.Read({*row, 1}));
    detail.id = detail.summary->id;
    detail.label = labels != nullptr ? labels->Of(*row) : "";
    detail.values = std::move(block.values);
  }
  if (row && neighbours > 0) {
    CKPT_ASSIGN_OR_RETURN(detail.neighbours, FindNeighbours(rows, *row, neighbours, work));
  }
  for (const VariableId slot : model.variable(variable).slots) {
    // Skip factored slots, which have no rows, and a second optimizer's slots of the same name.
    if (!Rows::CanView(model, slot) || model.FindSlot(variable, model.meaning(slot).slot) != slot)
      continue;
    const Rows slot_rows(model, slot);
    if (!rows.is_keyed() && slot_rows.count() != rows.count()) continue;
    SlotRow& added = detail.slots.emplace_back(SlotRow{.slot = model.meaning(slot).slot.str()});
    CKPT_ASSIGN_OR_RETURN(added.values, ValuesOfId(slot_rows, detail.id, work));
  }
  return detail;
}

}  // namespace ckptscope
