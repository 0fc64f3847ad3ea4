#include "widgets/compare/ranking_view.h"

#include <QHeaderView>

#include "core/compare/layer_maps.h"
#include "core/compare/ranking.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/compare/compare_tree_model.h"

namespace ckptscope::ui {

RankingView::RankingView(JobRunner& runner, const PairRef& selected)
    : ScopeView(runner, tr("Changed most"), selected), m_table(new TextTable(title())) {
  m_table->setTextElideMode(Qt::ElideMiddle);
  setContent(m_table);
  connect(m_table, &TextTable::rowChosen, this,
          [this](int row) { Q_EMIT pathChosen(std::string(m_paths.at(row))); });
}

void RankingView::load() {
  if (!selected().compared->hasReadBytes) {
    showText(tr("This list appears after the byte comparison."));
    return;
  }
  loadWith(
      [scope = selected()](const TensorRef&, const Work&) -> absl::StatusOr<std::vector<NodeId>> {
        const Compared& compared = *scope.compared;
        return RankDifferences(scope.comparison(), compared.branches->tree, scope.node,
                               *compared.outcomes, compared.tolerance);
      },
      [this, compared = selected().compared](const std::vector<NodeId>& nodes) {
        nodes.empty() ? showText(tr("Nothing differs here.")) : showRanking(*compared, nodes);
      });
}

void RankingView::showRanking(const Compared& compared, const std::vector<NodeId>& nodes) {
  constexpr size_t kMostRows = 200;
  m_table->setColumns({tr("Variable"), tr("Role"), tr("Status"), tr("Relative change")}, 3);
  m_paths.clear();
  for (const NodeId node : std::span(nodes).first(std::min(kMostRows, nodes.size()))) {
    const size_t pair = compared.branches->itemOf(node).value();
    const PairOutcome& outcome = (*compared.outcomes)[pair];
    const std::optional<double> change = RelativeChangeOf(outcome);
    m_paths.push_back(compared.branches->tree.PathOf(node));
    QString figure = change ? roundedText(*change) : QString();
    if (change && outcome.difference->IsFromZero()) figure = tr("from zero");
    m_table->addRow({displayName(m_paths.back()),
                     displayText(RoleTitle(compared.comparison->ItemOf(pair).role)),
                     statusText(outcome, compared.tolerance), figure});
  }
  m_table->fitColumns();
  m_table->header()->setStretchLastSection(false);
  m_table->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  QString caption = tr("Weights come first. Click a row to select its variable.");
  if (nodes.size() > kMostRows)
    caption += tr(" These are the first %1 of %2.")
                   .arg(kMostRows)
                   .arg(countedText(std::ssize(nodes), "difference"));
  setCaption(caption);
}

}  // namespace ckptscope::ui
