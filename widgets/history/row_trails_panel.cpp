#include "widgets/history/row_trails_panel.h"

#include <QComboBox>
#include <QLineEdit>

#include "core/base/status.h"
#include "core/embeddings/row_trails.h"
#include "widgets/common/controls.h"
#include "widgets/common/result_pane.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/line_plot.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

constexpr size_t kMostTrails = 8;

struct TrailRequest {
  std::vector<Save> saves;
  std::vector<double> steps;
  std::string path;
  QStringList typed;
  double TrailPoint::* figure = nullptr;
  LabelLoader loader;
  LabelStore::IdsByVariable followed;
};

struct NamedIds {
  std::vector<std::string> ids;
  QStringList names;
};

// Ids and labels are looked up in the latest save.
absl::StatusOr<NamedIds> findIds(const TrailRequest& request, const Work& work) {
  const auto refuse = [](const QString& why) { return absl::NotFoundError(why.toStdString()); };
  CKPT_ASSIGN_OR_RETURN(const auto model, Model::Open(request.saves.back()));
  const std::optional<VariableId> variable = FindRowsVariable(model, request.path);
  if (!variable) return refuse(RowTrailsPanel::tr("This variable has no rows."));
  std::vector<std::string> wanted;
  for (const QString& text : request.typed) wanted.push_back(text.trimmed().toStdString());
  std::erase(wanted, "");
  if (const auto last = request.followed.find(model->SubjectOf(*variable));
      wanted.empty() && last != request.followed.end())
    wanted = last->second;
  if (wanted.empty())
    return refuse(
        RowTrailsPanel::tr("Type some ids or labels above, or select rows on the map in "
                           "Browse or Compare."));
  if (wanted.size() > kMostTrails)
    return refuse(RowTrailsPanel::tr("At most %1 rows can be followed.").arg(kMostTrails));
  const Rows rows(*model, *variable);
  const LabelsPtr labels = request.loader.load(model, *variable).labels;
  NamedIds found;
  for (const std::string& query : wanted) {
    CKPT_ASSIGN_OR_RETURN(std::optional<int64_t> row, rows.Find(query, {work.stop}));
    if (!row && labels) row = labels->Find(query);
    // A keyed table may have had the id in an earlier save.
    CKPT_ASSIGN_OR_RETURN(found.ids.emplace_back(), row ? rows.IdOf(*row) : query);
    const std::string_view label = row && labels ? labels->Of(*row) : "";
    found.names << displayText(label.empty() ? query : label);
  }
  return found;
}

absl::StatusOr<std::vector<LinePlot::Series>> trailsOf(const TrailRequest& request,
                                                       const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const NamedIds found, findIds(request, work));
  CKPT_ASSIGN_OR_RETURN(const auto trails,
                        FollowRows(request.saves, request.path, found.ids, work));
  std::vector<LinePlot::Series> lines;
  for (const QString& name : found.names) {
    const std::vector<TrailPoint>& trail = trails[lines.size()];
    if (std::ranges::all_of(trails, &std::vector<TrailPoint>::empty) && !request.typed.isEmpty())
      return absl::NotFoundError(RowTrailsPanel::tr("No save has a row with the id or label “%1”.")
                                     .arg(name)
                                     .toStdString());
    LinePlot::Series& line = lines.emplace_back(
        LinePlot::Series{trail.empty() ? RowTrailsPanel::tr("%1 (no such row)").arg(name) : name});
    for (const TrailPoint& point : trail)
      line.points.emplace_back(request.steps[point.save], point.*request.figure);
  }
  return lines;
}

}  // namespace

RowTrailsPanel::RowTrailsPanel(Session& session, QWidget* parent)
    : QWidget(parent),
      m_labels(session.labels()),
      m_job(session.runner(), tr("Following")),
      m_rows(new QLineEdit),
      m_figure(makeChoice(
          tr("Figure of the rows"),
          {tr("Distance from the first save"), tr("Distance from the previous save"), tr("Norm")},
          tr("What to plot for each row"))),
      m_plot(new LinePlot),
      m_pane(new ResultPane(m_plot, m_job)) {
  m_rows->setAccessibleName(tr("Rows to follow"));
  m_rows->setPlaceholderText(tr("Ids or labels, with commas between them"));
  m_rows->setToolTip(tr("Without any, the rows that you last looked at on the map are followed"));
  m_plot->setAccessibleName(tr("Followed rows"));
  m_plot->fillAction()->setTarget(this);
  setAutoFillBackground(true);
  setBackgroundRole(QPalette::Base);
  auto* header = makeFlush<QHBoxLayout>();
  header->addWidget(m_rows, 1);
  header->addWidget(m_figure);
  for (QAction* action : m_plot->toolActions()) header->addWidget(makeButton(action));
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(header);
  layout->addWidget(m_pane, 1);
  connect(m_rows, &QLineEdit::returnPressed, this, &RowTrailsPanel::follow);
  connect(m_figure, &QComboBox::activated, this, &RowTrailsPanel::follow);
  connect(m_pane, &ResultPane::retryRequested, this, &RowTrailsPanel::follow);
}

void RowTrailsPanel::setSubject(std::vector<Save> saves, std::vector<double> steps,
                                const std::string& path) {
  if (saves == m_saves && path == m_path) return;
  if (std::exchange(m_path, path) != path) m_rows->clear();
  m_saves = std::move(saves);
  m_steps = std::move(steps);
  follow();
}

void RowTrailsPanel::showEvent(QShowEvent* /*event*/) { follow(); }

void RowTrailsPanel::follow() {
  constexpr std::array kFigures = {&TrailPoint::from_first, &TrailPoint::from_previous,
                                   &TrailPoint::norm};
  m_job.stop();
  if (!isVisible() || m_saves.empty()) return;
  m_pane->showProgress();
  const TrailRequest request{m_saves,
                             m_steps,
                             m_path,
                             m_rows->text().split(u',', Qt::SkipEmptyParts),
                             kFigures.at(m_figure->currentIndex()),
                             m_labels.loader(),
                             m_labels.followed()};
  m_job.start(
      [request](const Work& work) { return trailsOf(request, work); },
      [this](absl::StatusOr<std::vector<LinePlot::Series>> lines) {
        if (!lines.ok()) {
          m_pane->showText(errorText(lines.status()));
          return;
        }
        // A single line has no legend, so the axis names its row.
        const QString label = m_figure->currentText() +
                              (lines->size() == 1 ? u": "_s + lines->front().name : QString());
        m_plot->setTitle(displayName(m_path));
        m_plot->setSeries(*std::move(lines),
                          {.label = tr("Step of the open run"), .ticks = Ticks::counts()}, label);
        m_pane->showContent();
      });
}

}  // namespace ckptscope::ui
