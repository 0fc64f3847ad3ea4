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
#include "widgets/session/label_store.h"
#include "widgets/session/statistics_store.h"

namespace ckptscope::ui {

// Locates and opens any path that a user may give. Fails if the path holds several checkpoints and
// none is preferred. This blocks, so call it from a job.
absl::StatusOr<std::shared_ptr<const Model>> openModel(const std::filesystem::path& path);

// How often to look for new saves.
std::chrono::seconds pollIntervalFor(const Address& folder);

// The open checkpoint, and the jobs that work on it. A Session must outlive the widgets that use
// it.
class Session : public QObject {
  Q_OBJECT

 public:
  Session();

  JobRunner& runner() { return m_runner; }
  StatisticsStore& statistics() { return m_statistics; }

  FindingsStore& findings() { return m_findings; }
  EditStore& edits() { return m_edits; }
  LabelStore& labels() { return m_labels; }

  // The document, with the edits applied. Null if nothing is open.
  const DocumentPtr& document() const { return m_document; }
  // The run that the open save belongs to.
  const Location& location() const { return m_location; }
  // Null if nothing is open.
  const Save* save() const;

  // The latest save of each run in the last folder of several runs that was opened.
  const std::vector<Address>& runsAtHand() const { return m_runsAtHand; }
  // Recently opened checkpoints, to offer beside the open one. Newest first.
  const QStringList& recentPaths() const { return m_recentPaths; }
  void setRecentPaths(const QStringList& paths) { m_recentPaths = paths; }

  // These functions return immediately. If opening fails, the current document stays open. `then`
  // is called only after a successful open.
  void open(const std::filesystem::path& path, std::function<void()> then = {});
  void openSave(Location location, size_t save);
  // Also finds saves that have been written since.
  void reload();
  void close();

  // The guard is asked before the open save and its steps are replaced or closed, and can refuse.
  void setLeaveGuard(std::function<bool()> guard) { m_mayLeave = std::move(guard); }

  // Whether the servers of `paths`, which a file or a link names, may be used. The guard is asked
  // about new ones; without a guard, they are refused.
  bool mayConnectTo(std::span<const std::filesystem::path> paths, const QString& namedBy) const;
  void setConnectGuard(std::function<bool(const QString& question)> guard) {
    m_mayConnect = std::move(guard);
  }

  // Shows stored keys instead of variables. This replaces the document.
  void setShowsKeys(bool showsKeys);

 Q_SIGNALS:

  void documentChanged();
  // The list of saves, or the choice of open save, has changed. Emitted before documentChanged.
  void locationChanged();
  // If the run was found but the save failed to open, `location` lists the run's saves.
  void openFailed(const QString& message, const std::optional<ckptscope::Location>& location);
  void openInterrupted();
  void choiceNeeded(const ckptscope::Location& location);

 private:
  struct Attempt;

  static Attempt tryOpening(Location location, bool showsKeys);
  void startOpening(std::function<Attempt(const Work&)> open, std::function<void()> then = {});
  void matchView();
  // Returns whether the attempt's save is now open.
  bool accept(Attempt attempt);
  void setDocument(DocumentPtr document);
  void setLocation(Location location);
  void lookForSaves();

  JobRunner m_runner;
  Job m_openJob;
  Job m_viewJob;
  Job m_listJob;
  QTimer m_poll;
  std::chrono::system_clock::time_point m_listedAt;  // The folder's modification time.
  StatisticsStore m_statistics;
  FindingsStore m_findings;
  EditStore m_edits;
  LabelStore m_labels;
  std::function<bool()> m_mayLeave;
  std::function<bool(const QString&)> m_mayConnect;
  bool m_showsKeys = false;
  Location m_location;
  DocumentPtr m_document;
  QStringList m_recentPaths;
  std::vector<Address> m_runsAtHand;
};

}  // namespace ckptscope::ui
