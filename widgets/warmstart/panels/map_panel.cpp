#include "widgets/warmstart/panels/map_panel.h"

#include <QLabel>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QVBoxLayout>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/layer_map/layer_map_pane.h"

namespace ckptscope::ui {
namespace {

class StateLegend : public QWidget {
 public:
  StateLegend() { setFixedHeight(fontMetrics().height()); }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    const Colors colors(palette());
    QRect swatch(0, 0, height(), height());
    for (const LoadState state : kLoadStates) {
      painter.fillRect(swatch.adjusted(1, 1, -1, -1), colorOfState(state, colors));
      painter.setPen(inkOn(colorOfState(state, colors)));
      painter.drawText(swatch, Qt::AlignCenter, signOfState(state));
      painter.setPen(palette().color(QPalette::Text));
      painter.drawText(rect().adjusted(swatch.right() + 4, 0, 0, 0), Qt::AlignVCenter,
                       titleOfState(state));
      swatch.translate(fontMetrics().horizontalAdvance(titleOfState(state)) + height() + 12, 0);
    }
  }
};

// The plan still has the selection that it started with.
bool loadsAllByDefault(const Plan& plan) {
  return plan.Has(Rule::Action::kAllWeights) &&
         std::ranges::count_if(plan.rules, &Rule::Selects) == 1;
}

QStringList describeLoad(const Mapping& mapping, size_t item) {
  const Load& load = mapping.loads[item];
  QStringList lines = {
      u"%1, %2"_s.arg(shapeText(mapping.target()[item].shape), titleOfState(stateOfLoad(load)))};
  if (!load.why.empty()) lines << displayText(load.why);
  if (load.IsLoaded())
    lines << MapPanel::tr("from %1").arg(displayName(mapping.OriginOf(item).path));
  return lines;
}

}  // namespace

MapPanel::MapPanel(PlanDocument& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_blocks(new QPushButton(tr("Map Blocks"))),
      m_pane(new LayerMapPane({m_blocks})),
      m_hint(makeCaption()) {
  m_blocks->setToolTip(
      tr("Fill the target's repeated blocks from the source's, also where the two have different "
         "depths"));
  auto* menu = new QMenu(m_blocks);
  m_blocks->setMenu(menu);
  m_hint->setObjectName(u"mapHint"_s);
  m_hint->setWordWrap(true);
  letShrink(m_hint);
  auto* legend = new StateLegend;
  LayerMap& map = m_pane->map();
  map.setAccessibleName(tr("Map of the target"));
  map.setSelectsAreas(true);
  map.setLegend(legend);

  auto* layout = new QVBoxLayout(this);
  layout->addWidget(m_pane, 1);
  layout->addWidget(legend);
  layout->addWidget(m_hint);

  connect(menu, &QMenu::aboutToShow, this, [this, menu] { offerBlockMappings(*menu); });
  connect(&map, &LayerMap::weightsChosen, this, &MapPanel::choose);
  connect(&document, &PlanDocument::previewChanged, this, &MapPanel::showPreview);
  connect(&document, &PlanDocument::currentSourceChanged, this, &MapPanel::showPreview);
}

void MapPanel::showEvent(QShowEvent* /*event*/) { showPreview(); }

void MapPanel::showPreview() {
  if (!isVisible()) return;
  m_shown = m_document.preview();
  LayerMap::Contents contents;
  if (const PreviewPtr preview = m_shown) {
    const OutlinePtr& outline = preview->target.outline;
    contents.layout = {outline, &outline->layout};
    contents.describe = [preview](size_t weight) {
      return describeLoad(preview->mapping, preview->target.outline->modelItems[weight]);
    };
    contents.lookOf = [preview](size_t weight, const Colors& colors) {
      const LoadState state =
          stateOfLoad(preview->mapping.loads[preview->target.outline->modelItems[weight]]);
      return LayerMap::Look{colorOfState(state, colors), signOfState(state)};
    };
    m_pane->map().setTitle(tr("%1 – what the warm start loads")
                               .arg(displayText(outline->side->model().save().address.name())));
  }
  m_pane->showContents(std::move(contents), m_shown ? tr("The target has no weights.")
                                                    : tr("The map of the target will show here."));
  const size_t source = m_document.currentSource();
  m_blocks->setEnabled(m_shown && source < m_shown->sources.size() &&
                       !m_shown->sources[source].blockMappings.empty());
  // A disabled menu would stay open and take no keys.
  if (!m_blocks->isEnabled()) m_blocks->menu()->close();
  m_hint->setText(
      loadsAllByDefault(m_document.plan())
          ? tr("Drag over cells or block numbers, or click a row's name, to load only those.")
          : tr("Drag or click to add more. The same again leaves them fresh."));
}

void MapPanel::choose(const std::vector<size_t>& weights) {
  const Outline& outline = *m_shown->target.outline;
  std::vector<size_t> items(weights.size());
  std::ranges::transform(weights, items.begin(),
                         [&](size_t weight) { return outline.modelItems[weight]; });
  const std::vector<std::string> scopes = outline.scopesCovering(items);
  if (scopes.empty()) return;
  const bool isFirst = loadsAllByDefault(m_document.plan());
  const std::vector<Load>& loads = m_shown->mapping.loads;
  const bool areSelected =
      std::ranges::any_of(items, [&](size_t item) { return loads[item].is_selected; }) &&
      std::ranges::all_of(
          items, [&](size_t item) { return loads[item].is_selected || !loads[item].origin; });
  const Rule rule{.action = areSelected && !isFirst ? Rule::Action::kUntick : Rule::Action::kTick,
                  .subject = scopes.front(),
                  .source = m_document.currentSource(),
                  .more_subjects = {scopes.begin() + 1, scopes.end()}};
  m_document.edit(displayText(Describe(rule)), [&](Plan& plan) {
    if (isFirst) std::erase_if(plan.rules, std::mem_fn(&Rule::Selects));
    plan.AddRule(rule);
  });
}

void MapPanel::offerBlockMappings(QMenu& menu) {
  menu.clear();
  std::optional<std::string> stack;
  for (const BlockMapping& mapping : m_shown->sources[m_document.currentSource()].blockMappings) {
    if (std::exchange(stack, mapping.stack) != mapping.stack)
      menu.addSection(withoutMnemonics(displayText(mapping.stack)));
    const QString title = displayText(mapping.title);
    menu.addAction(withoutMnemonics(title), this,
                   [this, title, links = mapping.links] { m_document.addRules(title, links); });
  }
}

}  // namespace ckptscope::ui
