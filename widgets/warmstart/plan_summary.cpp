#include "widgets/warmstart/plan_summary.h"

#include <numeric>

#include <QPainter>

#include "core/base/numbers.h"
#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

struct Counts {
  int64_t loaded = 0;
  int64_t all = 0;
};

Counts countsOf(const Mapping& mapping, bool (Item::*isOfKind)() const) {
  Counts counts;
  for (size_t i = 0; i < mapping.loads.size(); ++i) {
    if (!(mapping.target()[i].*isOfKind)()) continue;
    ++counts.all;
    counts.loaded += mapping.loads[i].IsLoaded() ? 1 : 0;
  }
  return counts;
}

QString verdictOf(const Preview& preview) {
  const Counts weights = countsOf(preview.mapping, &Item::IsModelState);
  const int conflicts = preview.target.tallies[NameTree::kRoot].conflicts;
  if (conflicts > 0)
    return PlanSummary::tr("This would fail: %1 in conflict")
        .arg(countedText(conflicts, "variable"));
  if (!preview.mapping.CheckExportable().ok())
    return PlanSummary::tr("This would fail: see the errors below");
  return PlanSummary::tr("%1 of %2 load, with %3 of the parameters")
      .arg(countText(weights.loaded), countedText(weights.all, "model variable"),
           displayText(FormatShare(preview.shares.loaded, preview.shares.all)));
}

QString captionOf(const Preview& preview) {
  const auto& [loaded, inConflict, all] = preview.shares;
  const auto count = [](int64_t number) { return displayText(FormatCompactCount(number)); };
  QStringList parts = {loaded == 1 ? PlanSummary::tr("1 parameter loaded")
                                   : PlanSummary::tr("%1 parameters loaded").arg(count(loaded))};
  if (inConflict > 0) parts << PlanSummary::tr("%1 in conflict").arg(count(inConflict));
  parts << PlanSummary::tr("%1 fresh").arg(count(all - loaded - inConflict));
  if (const Counts state = countsOf(preview.mapping, &Item::IsOptimizerState); state.all > 0)
    parts << PlanSummary::tr("%1 of %2 optimizer variables loaded")
                 .arg(countText(state.loaded), countText(state.all));
  return parts.join(u" · "_s);
}

}  // namespace

PlanSummary::PlanSummary(QWidget* parent)
    : QWidget(parent),
      m_verdict(new ElidedLabel),
      m_barPlace(new QWidget),
      m_caption(new ElidedLabel) {
  m_verdict->setObjectName(u"verdict"_s);
  emphasize(*m_verdict, 1.25);
  m_barPlace->setFixedHeight(fontMetrics().height() * 2 / 3);
  m_caption->setObjectName(u"shares"_s);
  m_caption->setForegroundRole(QPalette::PlaceholderText);
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(4);
  for (QWidget* part : std::initializer_list<QWidget*>{m_verdict, m_barPlace, m_caption})
    layout->addWidget(part);
  setPreview(nullptr);
}

void PlanSummary::setPreview(const PreviewPtr& preview) {
  m_parameters = preview ? preview->parameters : decltype(m_parameters){};
  m_verdict->setText(preview ? verdictOf(*preview) : tr("Warm start"));
  m_caption->setText(preview ? captionOf(*preview)
                             : tr("Choose a source to load from, and optionally a target."));
  update();
}

void PlanSummary::paintEvent(QPaintEvent* /*event*/) {
  const Colors colors(palette());
  QPainter painter(this);
  QRectF part = m_barPlace->geometry();
  const double width = part.width();
  painter.fillRect(part, palette().color(QPalette::Mid));
  part.setWidth(0);
  const double all = std::accumulate(m_parameters.begin(), m_parameters.end(), 0.0);
  for (const LoadState state : kLoadStates) {
    const auto count = static_cast<double>(m_parameters.at(static_cast<size_t>(state)));
    if (count == 0 || state == LoadState::Fresh) continue;
    part.setLeft(part.right());
    part.setWidth(std::max(2.0, width * count / all));
    painter.fillRect(part, colorOfState(state, colors));
  }
}

}  // namespace ckptscope::ui
