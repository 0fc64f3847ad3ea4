#pragma once

#include <filesystem>
#include <optional>

#include <QObject>
#include <QStringList>
#include <QTimer>

#include "core/model/locate.h"
#include "widgets/jobs/job.h"
#include "widgets/session/document.h"
#include "widgets/session/edit_store.h"
#include "widgets/session/findings_store.h"
#include "widgets/session/statistics_store.h"

namespace ckptscope::ui {

// Locates and opens any path that a person may give, unless it leaves a choice. It is for jobs.
absl::StatusOr<std::shared_ptr<const Model>> openModel(const std::filesystem::path& path);

// What is open, and the work going on for it. It must outlive the widgets that are given it.
class Session : public QObject {
  Q_OBJECT

 public:
  Session();

  JobRunner& runner() { return m_runner; }
  StatisticsStore& statistics() { return m_statistics; }

  FindingsStore& findings() { return m_findings; }
  EditStore& edits() { return m_edits; }

  // With the edits applied. Null if nothing is open.
  const DocumentPtr& document() const { return m_document; }
  // The run that the document is the chosen save of.
  const Location& location() const { return m_location; }
  // Null if nothing is open.
  const Save* save() const;

  // Of other checkpoints, to offer beside the open one. Newest first.
  const QStringList& recentPaths() const { return m_recentPaths; }
  void setRecentPaths(const QStringList& paths) { m_recentPaths = paths; }

  // These return at once. If they fail, what was open stays open.
  // `then` is called only once it is open.
  void open(const std::filesystem::path& path, std::function<void()> then = {});
  void openSave(Location location, size_t save);
  // Also finds saves that have been written since.
  void reload();
  void close();

  // It is asked before another save, or none, takes the place of the open one and its steps.
  void setLeaveGuard(std::function<bool()> guard) { m_mayLeave = std::move(guard); }

  // Stored keys rather than variables. It replaces the document.
  void setShowsKeys(bool showsKeys);

 Q_SIGNALS:

  void documentChanged();
  // The list of saves, or which of them is open. It comes before the document.
  void locationChanged();
  // `location` has the other saves of the run, if it was only one of them that failed.
  void openFailed(const QString& message, const std::optional<ckptscope::Location>& location);
  void openInterrupted();
  void choiceNeeded(const ckptscope::Location& location);

 private:
  struct Attempt;

  static Attempt tryOpening(Location location, bool showsKeys);
  void matchView();
  // Returns whether it is now open.
  bool accept(Attempt attempt);
  void setDocument(DocumentPtr document);
  void setLocation(Location location);
  void lookForSaves();

  JobRunner m_runner;
  Job m_openJob;
  Job m_viewJob;
  Job m_listJob;
  QTimer m_poll;
  std::chrono::system_clock::time_point m_listedAt;  // The folder's own time.
  StatisticsStore m_statistics;
  FindingsStore m_findings;
  EditStore m_edits;
  std::function<bool()> m_mayLeave;
  bool m_showsKeys = false;
  Location m_location;
  DocumentPtr m_document;
  QStringList m_recentPaths;
};

}  // namespace ckptscope::ui
