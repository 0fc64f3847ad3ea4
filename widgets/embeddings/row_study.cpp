#include "widgets/embeddings/row_study.h"

#include "core/base/status.h"

namespace ckptscope::ui {
namespace {

// A side without labels takes the other's, if they can fit.
std::array<LoadedLabels, 2> loadLabelsOf(const RowSet& set, const LabelLoader& loader) {
  const std::span<const RowSet::Side> sides = set.sides();
  std::array<LoadedLabels, 2> loaded;
  for (size_t side = 0; side < sides.size(); ++side)
    loaded.at(side) = loader.load(sides[side].model, sides[side].variable);
  for (size_t side = 0; set.is_pair() && side < 2; ++side) {
    const LoadedLabels& other = loaded.at(1 - side);
    if (loaded.at(side).labels || !loaded.at(side).note.isEmpty() || !other.labels) continue;
    if (sides[side].rows.is_keyed() ? other.labels->id_column.has_value()
                                    : sides[0].rows.count() == sides[1].rows.count())
      loaded.at(side) =
          loader.loadFile(sides[side].model, sides[side].variable, other.labels->path);
  }
  return loaded;
}

bool haveOtherLabels(const RowTable& table) {
  const auto& [ofA, ofB] = table.labels;
  if (!ofA || !ofB || ofA == ofB || !table.ids.empty()) return false;
  for (int64_t row = 0; row < table.size(); ++row) {
    const std::string_view a = ofA->Of(table.set->StoredRow(0, row));
    const std::string_view b = ofB->Of(table.set->StoredRow(1, row));
    if (!a.empty() && !b.empty() && a != b) return true;
  }
  return false;
}

const RowColumn* firstColumn(const RowTable& table, const auto& fits) {
  const auto found = std::ranges::find_if(table.columns, fits);
  return found != table.columns.end() ? &*found : nullptr;
}

}  // namespace

absl::StatusOr<RowStudy> RowStudy::of(const RowSetPtr& set, const LabelLoader& loader,
                                      const Work& work) {
  RowStudy study{.labels = loadLabelsOf(*set, loader)};
  CKPT_ASSIGN_OR_RETURN(RowTable table,
                        MeasureRows(set, {study.labels[0].labels, study.labels[1].labels}, work));
  if (set->is_pair()) {
    CKPT_ASSIGN_OR_RETURN(study.explanation, ExplainDrift(table, work));
    study.joinsOtherLabels = haveOtherLabels(table);
  }
  study.table = std::make_shared<const RowTable>(std::move(table));
  return study;
}

const RowColumn* RowStudy::mainFigure() const {
  return table->Find(table->set->is_pair() ? "l2" : "norm");
}

const RowColumn* RowStudy::mainGroups() const {
  if (explanation.column && table->columns[*explanation.column].has_groups())
    return &table->columns[*explanation.column];
  return firstColumn(*table, [](const RowColumn& column) {
    const bool isOfFile =
        column.source == RowColumn::Source::kFile || column.source == RowColumn::Source::kLabel;
    return isOfFile && column.group_names.size() > 1;
  });
}

const RowColumn* RowStudy::mainCause() const {
  if (explanation.column && table->columns[*explanation.column].has_numbers())
    return &table->columns[*explanation.column];
  for (const RowColumn::Source source :
       {RowColumn::Source::kUsage, RowColumn::Source::kFile, RowColumn::Source::kOptimizer,
        RowColumn::Source::kValues}) {
    const RowColumn* found = firstColumn(*table, [&](const RowColumn& column) {
      return column.source == source && column.has_numbers() && &column != mainFigure();
    });
    if (found != nullptr) return found;
  }
  return nullptr;
}

}  // namespace ckptscope::ui
