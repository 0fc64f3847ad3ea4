#include "widgets/compare/drift_plots.h"

#include <cmath>

#include <QComboBox>
#include <QLabel>
#include <QStackedWidget>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/plots/joint_plot.h"
#include "widgets/plots/line_plot.h"

namespace ckptscope::ui {

DriftPlots::DriftPlots(JobRunner& runner, QWidget* parent)
    : QWidget(parent),
      m_job(runner, tr("Projecting")),
      // In the order of Kind.
      m_kind(makeChoice(tr("Drift plot"),
                        {tr("L2 drift"), tr("Cosine drift"), tr("Drift against frequency"),
                         tr("Drift against age"), tr("Joint PCA")},
                        tr("Joint PCA draws an arrow for each row selected below"))),
      m_stack(new QStackedWidget),
      m_lines(new LinePlot),
      m_joint(new JointPlot),
      m_text(makeCaption()) {
  m_text->setAlignment(Qt::AlignCenter);
  m_text->setWordWrap(true);
  for (QWidget* page : std::initializer_list<QWidget*>{m_text, m_lines, m_joint})
    m_stack->addWidget(page);
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->setSpacing(0);
  layout->addWidget(m_kind, 0, Qt::AlignLeft);
  layout->addWidget(m_stack, 1);
  connect(m_kind, &QComboBox::currentIndexChanged, this, &DriftPlots::refresh);
  connect(&m_job, &Job::interrupted, this, [this] {
    m_text->setText(tr("Cancelled."));
    m_stack->setCurrentWidget(m_text);
  });
}

void DriftPlots::setStudy(RowStudyPtr study) {
  m_study = std::move(study);
  m_chosen.clear();
  refresh();
}

void DriftPlots::setChosenRows(std::vector<RowComparison> rows) {
  m_chosen = std::move(rows);
  std::erase_if(m_chosen, [](const RowComparison& row) { return !row.sides[0] || !row.sides[1]; });
  if (static_cast<Kind>(m_kind->currentIndex()) == Kind::Joint) refresh();
}

void DriftPlots::refresh() {
  m_job.stop();
  if (!m_study) return;
  const Drift& drift = m_study->drift;
  for (Plot* plot : std::initializer_list<Plot*>{m_lines, m_joint})
    plot->setTitle(m_kind->currentText());
  switch (static_cast<Kind>(m_kind->currentIndex())) {
    case Kind::Distance:
      showCounts(drift.l2, tr("‖b − a‖ of the rows that moved"));
      break;
    case Kind::Angle:
      showCounts(drift.cosine_distance, tr("1 − cosine of the rows that changed direction"));
      break;
    case Kind::Frequency:
      showGroups(drift.by_frequency, tr("Look-ups in B (lower bound of bin)"),
                 tr("B records no frequencies."));
      break;
    case Kind::Age:
      showGroups(drift.by_age, tr("Steps since the last update in B (lower bound of bin)"),
                 tr("B records no versions, or no global step."));
      break;
    case Kind::Joint:
      project();
      break;
  }
}

void DriftPlots::showCounts(const Drift::LogCounts& counts, const QString& label) {
  if (counts.empty()) {
    showText(tr("No common row has moved by a finite distance."));
    return;
  }
  LinePlot::Series series{.name = tr("Rows"), .binWidth = 1.0 / Drift::kBinsPerDecade};
  for (int bin = counts.begin()->first; bin <= counts.rbegin()->first; ++bin)
    series.points.emplace_back((bin + 0.5) * series.binWidth,
                               counts.contains(bin) ? static_cast<double>(counts.at(bin)) : 0);
  m_lines->setSeries({series}, {.label = label, .ticks = Ticks::powersOfTen()}, tr("Rows"));
  m_stack->setCurrentWidget(m_lines);
}

void DriftPlots::showGroups(const Drift::Groups& groups, const QString& label,
                            const QString& whenAbsent) {
  if (groups.empty()) {
    showText(whenAbsent);
    return;
  }
  LinePlot::Series series{.name = tr("Mean drift")};
  for (const auto& [bits, group] : groups)
    series.points.emplace_back(bits, group.sum_of_l2 / static_cast<double>(group.rows));
  Ticks ticks = Ticks::indices();
  ticks.text = [](double bits) {
    return countText(bits < 1 ? 0 : int64_t{1} << std::min(static_cast<int>(bits) - 1, 62));
  };
  m_lines->setSeries({series}, {.label = label, .ticks = ticks}, tr("Mean ‖b − a‖"));
  m_stack->setCurrentWidget(m_lines);
}

void DriftPlots::project() {
  std::vector<RowPair> wanted;
  std::map<int64_t, QString> arrows;
  for (const RowComparison& row : m_chosen) {
    wanted.push_back({row.sides[0]->row, row.sides[1]->row});
    arrows[row.sides[0]->row] = m_study->nameOf(row);
  }
  m_job.start(
      [study = m_study, wanted](const Work& work) {
        return ProjectJointly(study->join, wanted, study->usedAlignment(), work);
      },
      [this, arrows](absl::StatusOr<Projection> projection) {
        if (!projection.ok() || projection->points.empty()) {
          showText(projection.ok() ? tr("No common row is finite.")
                                   : errorText(projection.status()));
          return;
        }
        m_joint->setProjection(*std::move(projection), nullptr);
        m_joint->setArrows(arrows);
        m_stack->setCurrentWidget(m_joint);
      });
}

void DriftPlots::showText(const QString& text) {
  m_text->setText(text);
  m_stack->setCurrentWidget(m_text);
}

}  // namespace ckptscope::ui
