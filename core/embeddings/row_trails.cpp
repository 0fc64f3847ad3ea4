#include "core/embeddings/row_trails.h"

#include "core/analysis/wide_sum.h"
#include "core/base/status.h"
#include "core/compare/drift.h"
#include "core/model/inventory.h"

namespace ckptscope {

std::optional<VariableId> FindRowsVariable(std::shared_ptr<const Model> model,
                                           const std::string& path) {
  const Inventory items(std::move(model), Inventory::Coverage::kEveryKey);
  const std::optional<size_t> item = items.FindPath(path);
  if (!item || !Rows::CanView(items.model(), items[*item].variable)) return std::nullopt;
  return items[*item].variable;
}

absl::StatusOr<std::vector<std::vector<TrailPoint>>> FollowRows(std::span<const Save> saves,
                                                                const std::string& path,
                                                                std::span<const std::string> ids,
                                                                const Work& work) {
  std::vector<std::vector<TrailPoint>> trails(ids.size());
  std::vector<std::vector<double>> first(ids.size());
  std::vector<std::vector<double>> previous(ids.size());
  work.Expect(std::ssize(saves));
  for (size_t save = 0; save < saves.size(); ++save, work.Advance(1)) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const auto model = Model::Open(saves[save]);
    const auto variable = model.ok() ? FindRowsVariable(*model, path) : std::nullopt;
    if (!variable) continue;
    const Rows rows(**model, *variable);
    for (size_t i = 0; i < ids.size(); ++i) {
      CKPT_ASSIGN_OR_RETURN(const std::optional<int64_t> row, rows.Find(ids[i], {work.stop}));
      if (!row) continue;
      CKPT_ASSIGN_OR_RETURN(RowBlock block, rows.Read({*row, 1}));
      if (first[i].size() != block.values.size()) first[i] = previous[i] = block.values;
      const double norm = NormOf(block.values);
      trails[i].push_back({save, std::isfinite(norm) ? norm : NAN,
                           MovementOf(first[i], block.values).l2,
                           MovementOf(previous[i], block.values).l2});
      previous[i] = std::move(block.values);
    }
  }
  return trails;
}

}  // namespace ckptscope
