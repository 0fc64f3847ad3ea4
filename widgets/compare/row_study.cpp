#include "widgets/compare/row_study.h"

#include "core/analysis/global_step.h"
#include "core/analysis/rows/row_ranking.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

constexpr int kNeighbours = 10;

// Returns the projector's labels, or none if they cannot be read.
TextList labelsOf(const Inventory& side, std::optional<size_t> item) {
  const auto found = ProjectorLabelsOf(side.model(), side[item.value()].variable);
  return found.ok() && *found ? (*found)->items : TextList();
}

}  // namespace

absl::StatusOr<RowStudyPtr> RowStudy::make(const Request& request, const Work& work) {
  const Comparison& comparison = request.selected.comparison();
  const size_t pair = request.selected.pair().value();
  VocabularyPtr vocabulary;
  if (!request.vocabularies[0].empty()) {
    CKPT_ASSIGN_OR_RETURN(vocabulary,
                          VocabularyCache().Map(request.vocabularies[0], request.vocabularies[1]));
  }
  CKPT_ASSIGN_OR_RETURN(RowJoin join, JoinRowsOf(comparison, pair, vocabulary.get(), work));
  RowStudy study{request, std::move(join)};
  study.labels = vocabulary ? std::array{vocabulary->old_tokens, vocabulary->new_tokens}
                            : std::array{labelsOf(comparison.a(), comparison.pairs()[pair].a),
                                         labelsOf(comparison.b(), comparison.pairs()[pair].b)};
  const auto& [ofA, ofB] = study.labels;
  for (size_t row = 0; !vocabulary && row < std::min(ofA.size(), ofB.size()); ++row)
    study.joinsOtherLabels |= ofA[row] != ofB[row];
  if (request.aligns) {
    CKPT_ASSIGN_OR_RETURN(study.alignment, Align(study.join, work));
  } else {
    CKPT_ASSIGN_OR_RETURN(study.looksRotated, LooksRotated(study.join, work));
  }
  const std::optional<int64_t> step = KnownStepOf(comparison.b().model());
  CKPT_ASSIGN_OR_RETURN(
      study.drift,
      MeasureDrift(study.join, {study.usedAlignment(), size_t{5} * kPageSize, step}, work));
  // Sample fewer rows of a larger table, so that the search takes only seconds.
  const int64_t sample = std::clamp<int64_t>(
      4'000'000'000 / std::max<int64_t>(1, study.join.common() * study.join.a().dim()), 20, 500);
  CKPT_ASSIGN_OR_RETURN(study.overlap, MeasureOverlap(study.join, sample, kNeighbours, work));
  return std::make_shared<const RowStudy>(std::move(study));
}

int64_t RowStudy::countOf(List list) const {
  return std::array<int64_t, 4>{std::ssize(drift.first_non_finite) + std::ssize(drift.moved_most),
                                join.common(), join.only_a(), join.only_b()}
      .at(static_cast<size_t>(list));
}

absl::StatusOr<std::vector<RowComparison>> RowStudy::page(List list, int64_t first,
                                                          const Work& work) const {
  std::vector<RowPair> rows =
      list == List::Common ? join.ListCommon(first, kPageSize) : std::vector<RowPair>();
  if (list == List::MovedMost) {
    const auto blownUp = std::ssize(drift.first_non_finite);
    for (int64_t i = first; i < std::min(first + kPageSize, countOf(list)); ++i)
      rows.push_back(i < blownUp ? drift.first_non_finite[i] : drift.moved_most[i - blownUp].rows);
  } else if (list == List::OnlyA) {
    for (const int64_t row : join.ListOnlyA(first, kPageSize))
      rows.push_back({row, RowJoin::kNoRow});
  } else if (list == List::OnlyB) {
    for (const int64_t row : join.ListOnlyB(first, kPageSize))
      rows.push_back({RowJoin::kNoRow, row});
  }
  return CompareRows(request.selected.comparison(), request.selected.pair().value(), join, rows,
                     usedAlignment(), work);
}

absl::StatusOr<QList<QStringList>> RowStudy::neighboursOf(const RowComparison& row,
                                                          const Work& work) const {
  QList<QStringList> lines;
  for (size_t side = 0; side < 2; ++side) {
    if (!row.sides.at(side)) continue;
    CKPT_ASSIGN_OR_RETURN(const std::vector<Neighbour> nearest,
                          FindNeighbours(side == 0 ? join.a() : join.b(), row.sides.at(side)->row,
                                         kNeighbours, work));
    for (qsizetype rank = 0; rank < std::ssize(nearest); ++rank) {
      if (rank == lines.size()) lines << QStringList(2);
      lines[rank][static_cast<qsizetype>(side)] =
          u"%1 (%2)"_qs.arg(nameOf(side, nearest[rank].row, nearest[rank].id),
                            QString::number(nearest[rank].cosine, 'f', 2));
    }
  }
  return lines;
}

QString RowStudy::nameOf(size_t side, int64_t row, const std::string& id) const {
  return displayText(row < std::ssize(labels.at(side)) ? labels.at(side)[row] : id);
}

QString RowStudy::nameOf(const RowComparison& row) const {
  const size_t side = row.sides[0] ? 0 : 1;
  return nameOf(side, row.sides.at(side).value().row, row.id);
}

}  // namespace ckptscope::ui
