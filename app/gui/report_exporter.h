#pragma once

#include <filesystem>
#include <functional>

#include <QObject>

#include "widgets/common/message_bar.h"
#include "widgets/common/page.h"
#include "widgets/jobs/job.h"

namespace ckptscope::ui {

class MainWindow;
class Session;

// Writes the HTML report of what the current page shows.
class ReportExporter : public QObject {
  Q_OBJECT

 public:
  ReportExporter(Session& session, MainWindow& window);

  void askAndExport(PageId page);

 Q_SIGNALS:
  void finished(ckptscope::ui::MessageBar::Kind kind, const QString& text);

 private:
  using Writer = std::function<absl::Status(const std::filesystem::path&, const Work&)>;
  // Null if the page has nothing to report yet.
  Writer writerFor(PageId page) const;

  Session& m_session;
  MainWindow& m_window;
  Job m_job;
};

}  // namespace ckptscope::ui
