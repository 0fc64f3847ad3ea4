#include "widgets/browse/exporter.h"

#include <QAction>

#include "core/output/array_writer.h"
#include "core/output/export.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

QString messageOf(const ExportReport& report, const QString& path) {
  std::vector<std::string> remarks = report.left_out;
  for (std::string& what : remarks) what.insert(0, "Left out ");
  remarks.insert(remarks.end(), report.notes.begin(), report.notes.end());
  const QString wrote =
      Exporter::tr("Wrote %1 to %2.").arg(countedText(report.arrays, "array"), path);
  return (wrote + u'\n' + linesText(remarks)).trimmed();
}

}  // namespace

Exporter::Exporter(Session& session, TreePane& tree, QObject* parent)
    : QObject(parent), m_session(session), m_tree(tree), m_job(session.runner(), tr("Exporting")) {
  auto* selected = new QAction(themedIcon("export"), tr("E&xport Selection…"), this);
  selected->setShortcut(Qt::CTRL | Qt::Key_E);
  selected->setStatusTip(
      tr("Export the selected variable, or the visible variables of the selected scope"));
  connect(selected, &QAction::triggered, this,
          [this] { exportNode(m_tree.tree().selectedNode()); });
  auto* shown = new QAction(tr("Export &All Shown…"), this);
  shown->setStatusTip(tr("Export every variable that passes the filters"));
  connect(shown, &QAction::triggered, this, [this] { exportNode(NameTree::kRoot); });
  m_actions = {selected, shown};
  connect(&m_job, &Job::interrupted, this,
          [this] { Q_EMIT finished(MessageBar::Kind::Note, tr("The export was cancelled.")); });
}

void Exporter::exportNode(NodeId node) {
  if (m_job.isRunning()) {
    Q_EMIT finished(MessageBar::Kind::Note,
                    tr("An export is still running. Wait for it, or cancel it in the status bar."));
    return;
  }
  const DocumentPtr document = m_session.document();
  const std::optional<TensorId> tensor = document->tree.node(node).tensor;
  ExportRequest request{
      .tensors = tensor ? document->storedTensorsOf(*tensor) : m_tree.matchesIn(node),
      .uses_own_names = document->view.has_value()};
  const std::string subject = node == NameTree::kRoot ? document->model->save().address.name()
                                                      : document->tree.PathOf(node);
  std::vector<FileKind> kinds;
  for (const ArrayWriter* writer : ArrayWriters())
    kinds.push_back({displayText(writer->title), displayText(writer->suffix).mid(1)});
  const QString path = askForNewFile(&m_tree, tr("Export"), displayText(subject), kinds);
  if (path.isEmpty()) return;
  request.path = toPath(path);
  m_job.start([model = document->model,
               request](const Work& work) { return Export(*model, request, work); },
              [this, path](const absl::StatusOr<ExportReport>& report) {
                if (report.ok()) {
                  Q_EMIT finished(
                      report->left_out.empty() ? MessageBar::Kind::Note : MessageBar::Kind::Warning,
                      messageOf(*report, path));
                } else {
                  Q_EMIT finished(MessageBar::Kind::Error,
                                  tr("Nothing was exported: %1").arg(errorText(report.status())));
                }
              });
}

}  // namespace ckptscope::ui
