#include "widgets/browse/tensor_panel.h"

#include <QLabel>
#include <QScopedValueRollback>
#include <QTabWidget>

#include "core/analysis/plots/unit_matrix.h"
#include "core/base/numbers.h"
#include "widgets/browse/element_text.h"
#include "widgets/browse/figures_grid.h"
#include "widgets/browse/meaning_line.h"
#include "widgets/browse/tabs/distribution_view.h"
#include "widgets/browse/tabs/kernels_view.h"
#include "widgets/browse/tabs/norms_view.h"
#include "widgets/browse/tabs/optimizer_view.h"
#include "widgets/browse/tabs/row_map_view.h"
#include "widgets/browse/tabs/rows_view.h"
#include "widgets/browse/tabs/storage_view.h"
#include "widgets/browse/tabs/usage_view.h"
#include "widgets/browse/tabs/values_view.h"
#include "widgets/common/controls.h"
#include "widgets/common/message_bar.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/views/heat_map_view.h"
#include "widgets/views/spectrum_view.h"

namespace ckptscope::ui {
namespace {

QString factsOf(const TensorInfo& info) {
  if (info.is_lost()) return TensorPanel::tr("The dtype and the shape are not known");
  QStringList facts = {displayText(info.TypeName() + " " +
                                   (info.shape.empty() ? "scalar" : FormatShape(info.shape)))};
  if (info.bytes > 0) facts << bytesText(info.bytes);
  if (info.slices.size() > 1)
    facts << TensorPanel::tr("in %1").arg(countedText(std::ssize(info.slices), "slice"));
  const int64_t all = ElementCount(info.shape);
  if (info.problem.ok() && info.StoredElementCount() < all) {
    facts << TensorPanel::tr("only %1 of the values are stored under this name")
                 .arg(displayText(FormatShare(info.StoredElementCount(), all)));
  }
  if (KindOf(info.dtype) == DTypeKind::kComplex && all > 1)
    facts << TensorPanel::tr("statistics and plots use magnitudes");
  return facts.join(u" · "_s);
}

// Empty if there is something to show.
QString whyNothingToShow(const TensorInfo& info) {
  if (!info.problem.ok() && info.slices.size() < 2)
    return TensorPanel::tr("This tensor's values cannot be read.");
  if (KindOf(info.dtype) == DTypeKind::kOpaque) {
    return TensorPanel::tr("Values of type %1 can be decoded only by the program that saved them.")
        .arg(displayText(info.TypeName()));
  }
  return info.StoredElementCount() == 0 ? TensorPanel::tr("This tensor has no values.") : QString();
}

}  // namespace

TensorPanel::TensorPanel(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_facts(makeCaption()),
      m_meaning(new MeaningLine),
      m_problem(new MessageBar),
      m_figures(new FiguresGrid),
      m_body(new QStackedWidget),
      m_tabs(new QTabWidget),
      m_element(new ElementText(session.runner())),
      m_nothing(makeCaption()),
      m_values(new ValuesView(session.runner())),
      m_rows(new RowsView(session)),
      m_norms(new NormsView(session.runner())) {
  m_facts->setObjectName(u"facts"_s);
  m_problem->setDismissible(false);
  m_nothing->setAlignment(Qt::AlignCenter);
  for (QLabel* label : {m_facts, m_nothing}) {
    label->setWordWrap(true);
    letShrink(label);
  }
  auto* heatMap = new HeatMapView(session.runner());
  auto* rowMap = new RowMapView(session);
  auto* distribution = new DistributionView(session);
  auto* optimizer = new OptimizerView(session.runner());
  m_viewOfEvidence = {distribution, heatMap, m_norms, optimizer};
  m_views = {distribution,
             heatMap,
             m_norms,
             m_values,
             optimizer,
             m_rows,
             rowMap,
             new UsageView(session.runner()),
             new StorageView(session.runner()),
             new SpectrumView(session.runner(), tr("Spectrum")),
             new KernelsView(session.runner())};
  for (TensorView* view : m_views) m_tabs->addTab(view, view->title());
  squeezeTabs(*m_tabs);
  m_body->addWidget(m_nothing);
  m_body->addWidget(m_element);
  m_body->addWidget(m_tabs);

  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(fontMetrics().height() * 2 / 3);
  auto* lines = makeFlush<QVBoxLayout>();
  lines->setSpacing(2);
  lines->addWidget(m_facts);
  lines->addWidget(m_meaning);
  connect(m_meaning, &MeaningLine::tieCorrected, &session, &Session::reload);
  layout->addLayout(lines);
  layout->addWidget(m_problem);
  layout->addWidget(m_figures);
  layout->addWidget(m_body, 1);

  connect(m_tabs, &QTabWidget::currentChanged, this, [this](int tab) {
    if (!m_changingTabs) m_preferredTab = tab;
  });
  connect(&heatMap->plot(), &HeatMapPlot::elementActivated, this, [this](const Index& index) {
    showCell(IndexBeforeFlattening(m_tensor.info().shape, index));
  });
  connect(m_values, &ValuesView::cellsEdited, this, &TensorPanel::cellsEdited);
  connect(m_element, &ElementText::edited, this,
          [this](const TensorRef& tensor, const QString& text) {
            Q_EMIT cellsEdited(tensor, {}, text);
          });
  connect(&session.findings(), &FindingsStore::changed, this, [this] {
    if (m_tensor && m_tensor.document == m_session.document()) showStatistics();
  });
  connect(rowMap, &RowMapView::idActivated, this, &TensorPanel::showRow);

  connect(&session.statistics(), &StatisticsStore::arrived, this,
          [this](const std::vector<TensorId>& tensors) {
            if (m_tensor && std::ranges::count(tensors, m_tensor.id) > 0) showStatistics();
          });
}

void TensorPanel::setTensor(const TensorRef& tensor) {
  m_tensor = tensor;
  if (!tensor) {
    for (TensorView* view : m_views) view->setTensor({});
    return;
  }
  m_session.statistics().setSelected(tensor.id);
  QString facts = factsOf(tensor.info());
  if (const int64_t all = tensor.model().BytesOf(tensor.variable());
      tensor.document->view && all > tensor.info().bytes) {
    facts += tr(" · %1 including related tensors").arg(bytesText(all));
  }
  m_facts->setText(facts);
  m_meaning->setTensor(tensor);
  showStatistics();
  chooseBody();
}

bool TensorPanel::offers(size_t view) const {
  return hasViews() && m_tabs->isTabVisible(static_cast<int>(view));
}

bool TensorPanel::hasViews() const { return m_tensor && m_body->currentWidget() == m_tabs; }

void TensorPanel::showView(size_t number) {
  m_tabs->setCurrentIndex(static_cast<int>(number));
  m_views[number]->focusContent();
}

void TensorPanel::askForIndex() {
  m_tabs->setCurrentWidget(m_values);
  m_values->focusGoTo();
}

void TensorPanel::showCell(const Index& index) {
  if (m_body->currentWidget() != m_tabs) return;
  m_tabs->setCurrentWidget(m_values);
  m_values->goTo(index);
}

void TensorPanel::showRow(const std::string& id) {
  if (m_body->currentWidget() != m_tabs || !m_rows->supports(m_tensor)) return;
  m_tabs->setCurrentWidget(m_rows);
  m_rows->lookUp(id);
}

void TensorPanel::showEvidence(Evidence evidence) {
  TensorView* view = m_viewOfEvidence.at(static_cast<size_t>(evidence));

  if (!hasViews() || !view->supports(m_tensor)) return;
  if (view == m_norms)
    m_norms->setAxis(m_tensor.hasUnitsFirst() ? MatrixAxis::kRows : MatrixAxis::kColumns);
  m_tabs->setCurrentWidget(view);
}

void TensorPanel::chooseBody() {
  const TensorInfo& info = m_tensor.info();
  m_nothing->setText(whyNothingToShow(info));
  const bool isArray = m_nothing->text().isEmpty() && ElementCount(info.shape) > 1;
  for (TensorView* view : m_views)
    view->setTensor(isArray && view->supports(m_tensor) ? m_tensor : TensorRef{});
  if (isArray) {
    showTabs();
  } else if (m_nothing->text().isEmpty()) {
    m_element->showElement(m_tensor, Index(info.shape.size(), 0));
    m_body->setCurrentWidget(m_element);
  } else {
    m_body->setCurrentWidget(m_nothing);
  }
}

void TensorPanel::showTabs() {
  const QScopedValueRollback changing(m_changingTabs, true);
  const auto supports = [&](const TensorView* view) { return view->supports(m_tensor); };
  for (TensorView* view : m_views) offerTab(*m_tabs, view, supports(view));
  m_tabs->setCurrentWidget(supports(m_views[m_preferredTab])
                               ? m_views[m_preferredTab]
                               : *std::ranges::find_if(m_views, supports));
  m_body->setCurrentWidget(m_tabs);
}

const Finding* TensorPanel::findingOfTensor() const {
  const std::optional<std::vector<Finding>>& findings = m_session.findings().findings();
  if (!findings || m_tensor.document != m_session.document()) return nullptr;
  const auto found = std::ranges::find_if(*findings, [&](const Finding& finding) {
    return finding.tensor && m_tensor.model().VariableOf(*finding.tensor) == m_tensor.variable();
  });
  return found != findings->end() ? &*found : nullptr;
}

void TensorPanel::showStatistics() {
  const TensorInfo& info = m_tensor.info();
  const StatisticsStore::Result* result = m_session.statistics().find(m_tensor.id);
  const absl::Status error = result != nullptr ? result->status() : info.problem;
  const Statistics* statistics = result != nullptr && result->ok() ? &**result : nullptr;
  m_figures->setStatistics(statistics, info.dtype);
  m_figures->setVisible(error.ok() && IsNumeric(info.dtype) && info.StoredElementCount() > 1);
  if (!error.ok()) {
    m_problem->showMessage(MessageBar::Kind::Error, errorText(error));
  } else if (statistics != nullptr && statistics->non_finite() > 0 && statistics->count > 1) {
    m_problem->showMessage(
        MessageBar::Kind::Warning,
        tr("NaN or infinite: %1 of %2. The statistics exclude them.")
            .arg(countText(statistics->non_finite()), countedText(statistics->count, "value")));
  } else if (const Finding* finding = findingOfTensor()) {
    const std::array kinds = {MessageBar::Kind::Error, MessageBar::Kind::Warning,
                              MessageBar::Kind::Note};
    const QString message = displayText(finding->message);
    m_problem->showMessage(
        kinds.at(static_cast<size_t>(finding->severity)),
        message.left(1).toUpper() + message.mid(1) + u". "_s + displayText(finding->advice));
  } else {
    m_problem->clear();
  }
}

}  // namespace ckptscope::ui
