#include "widgets/compare/change_map_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>

#include "widgets/common/controls.h"
#include "widgets/compare/compare_tree_model.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/layer_map/layer_map_pane.h"

namespace ckptscope::ui {

ChangeMapView::ChangeMapView(JobRunner& runner, const PairRef& selected)
    : ScopeView(runner, tr("Layer map"), selected),
      m_subject(makeChoice(tr("Change of"), {},
                           tr("Colour the map by ‖B − A‖ / ‖A‖ of the weights or of one slot"))),
      m_againstSiblings(new QCheckBox(tr("Against siblings"))),
      m_summary(makeLabel()),
      m_pane(new LayerMapPane({m_subject, m_againstSiblings})) {
  m_subject->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  m_againstSiblings->setToolTip(tr("Divide each change by the median of its row"));
  m_summary->setObjectName(u"changedMost"_s);
  m_summary->setWordWrap(true);
  letShrink(m_summary);
  auto* content = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(content);
  layout->addWidget(m_summary);
  layout->addWidget(m_pane, 1);
  setContent(content);
  connect(m_subject, &QComboBox::activated, this, &ChangeMapView::recolor);
  connect(m_againstSiblings, &QCheckBox::toggled, this, &ChangeMapView::recolor);
  connect(&m_pane->map(), &LayerMap::weightClicked, this, [this](size_t weight) {
    Q_EMIT pathChosen(std::string(m_map->layout.weights[weight].path));
  });
}

void ChangeMapView::load() {
  m_compared.reset();
  m_pane->showContents({}, {});
  if (!selected().compared->hasReadBytes) {
    showText(tr("This map appears after the byte comparison."));
    return;
  }
  loadWith(
      [scope = selected()](const TensorRef&, const Work&) -> absl::StatusOr<ChangeMap> {
        return ChangeMap::Of(scope.comparison(), scope.compared->branches->tree, scope.node);
      },
      [this, compared = selected().compared](ChangeMap map) {
        m_compared = compared;
        m_map = std::make_shared<const ChangeMap>(std::move(map));
        const QString chosen = m_subject->currentText();
        m_subject->clear();
        m_subject->addItem(tr("Weights"));
        for (const std::string& slot : m_map->slots)
          m_subject->addItem(tr("Slot %1").arg(displayText(slot)));
        m_subject->setCurrentText(chosen);
        recolor();
        setCaption(tr("The colour is ‖B − A‖ / ‖A‖. Click a weight to select it."));
      });
}

void ChangeMapView::recolor() {
  if (!m_compared) return;
  const std::string slot =
      m_subject->currentIndex() > 0 ? m_map->slots[m_subject->currentIndex() - 1] : "";
  const auto describe = [this, slot](size_t weight) -> QStringList {
    const std::optional<size_t> pair = m_map->PairOf(*m_compared->comparison, weight, slot);
    if (!pair) return {tr("It has no such slot")};
    const PairOutcome& outcome = (*m_compared->outcomes)[*pair];
    QStringList lines = {statusText(outcome, m_compared->tolerance)};
    if (const std::optional<double> change = RelativeChangeOf(outcome))
      lines << (outcome.difference->IsFromZero()
                    ? tr("A is all zeros")
                    : tr("Relative change %1").arg(roundedText(*change)));
    return lines;
  };
  LayerMap::Contents contents{
      .layout = {m_map, &m_map->layout},
      .values = m_map->Changes(*m_compared->comparison, *m_compared->outcomes, slot),
      .describe = describe};
  m_summary->setText(m_map->pairs.empty() ? QString()
                                          : displayText(m_map->Describe(contents.values)));
  m_againstSiblings->setVisible(m_map->layout.HasSiblings());
  if (!m_againstSiblings->isHidden() && m_againstSiblings->isChecked()) {
    contents.values = m_map->layout.AgainstSiblings(contents.values);
    contents.scale = MapScale::Kind::kRatio;
  }
  const Comparison& comparison = *m_compared->comparison;
  m_pane->map().setTitle(tr("%1 against %2 – %3")
                             .arg(displayText(comparison.a().model().save().address.name()),
                                  displayText(comparison.b().model().save().address.name()),
                                  m_subject->currentText()));
  m_pane->showContents(std::move(contents), tr("There are no weights here."));
}

}  // namespace ckptscope::ui
