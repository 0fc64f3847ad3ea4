#include "app/gui/report_exporter.h"

#include "app/gui/main_window.h"
#include "core/report/html_report.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/text.h"
#include "widgets/compare/compare_page.h"
#include "widgets/history/history_page.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

ReportExporter::ReportExporter(Session& session, MainWindow& window)
    : QObject(&window),
      m_session(session),
      m_window(window),
      m_job(session.runner(), tr("Writing the report")) {}

void ReportExporter::askAndExport(PageId page) {
  const Writer write = writerFor(page);
  if (!write) {
    Q_EMIT finished(MessageBar::Kind::Note,
                    page == PageId::Compare
                        ? tr("Choose A and B before you export a report.")
                        : tr("The report can be exported once every save has been read."));
    return;
  }
  const QString path =
      askForNewFile(&m_window, tr("Export Report"), u"report"_s, {{tr("HTML page"), u"html"_s}});
  if (path.isEmpty()) return;
  m_job.start([write, file = toPath(path)](const Work& work) { return write(file, work); },
              [this, path](const absl::Status& status) {
                Q_EMIT finished(status.ok() ? MessageBar::Kind::Note : MessageBar::Kind::Error,
                                status.ok() ? tr("Wrote %1.").arg(path) : errorText(status));
              });
}

ReportExporter::Writer ReportExporter::writerFor(PageId page) const {
  using std::filesystem::path;
  if (page == PageId::Compare) {
    const ComparedPtr& compared = m_window.comparePage().document().compared();
    if (!compared) return nullptr;
    return [compared](const path& file, const Work& work) {
      return WriteComparisonReport(*compared->comparison, compared->tolerance, file, work);
    };
  }
  if (page == PageId::History) {
    const RunHistoryPtr& run = m_window.historyPage().runHistory();
    if (!run || run->history.waiting > 0) return nullptr;
    return [run](const path& file, const Work& work) {
      return WriteRunReport(run->history, file, work);
    };
  }
  return [model = m_session.document()->model](const path& file, const Work& work) {
    return WriteCheckpointReport(*model, file, work);
  };
}

}  // namespace ckptscope::ui
