#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include "core/compare/rollup.h"
#include "core/model/names/rename_suggestions.h"
#include "widgets/jobs/job.h"
#include "widgets/session/document.h"
#include "widgets/tree/branch_model.h"

namespace ckptscope::ui {

class Session;

// What the page shows of two checkpoints. It never changes, so jobs share it freely.
struct Compared {
  std::shared_ptr<const Comparison> comparison;
  std::shared_ptr<const Branches> branches;  // Its items are pairs.
  std::shared_ptr<const std::vector<PairOutcome>> outcomes;
  bool hasReadBytes = false;
  std::vector<RenameSuggestion> suggestions;
  std::optional<double> tolerance;
  std::vector<Rollup> rollups;  // For each node.
  QString verdict;
};

using ComparedPtr = std::shared_ptr<const Compared>;

// Which two are compared and how. An answer from the indexes comes at once, and then the bytes'.
class CompareDocument : public QObject {
  Q_OBJECT

 public:
  explicit CompareDocument(Session& session, QObject* parent = nullptr);

  Session& session() const { return m_session; }
  // A is side 0. Until it is chosen here, it is what the session has open.
  const std::filesystem::path& path(size_t side) const { return m_paths.at(side); }
  const Pairing& pairing() const { return m_pairing; }
  // Null until both have opened.
  const ComparedPtr& compared() const { return m_compared; }
  bool isReading() const { return m_bytesJob.isRunning(); }

  void setPath(size_t side, const std::filesystem::path& path);
  // The open save as it is on disk, against its edited form.
  void compareWithEdited();
  bool isEdited(size_t side) const { return m_editedSide == side; }
  void swap();
  void setPairing(Pairing pairing);
  void setTolerance(std::optional<double> tolerance);
  // Nothing is read until someone looks.
  void setWatched(bool isWatched);
  void reload();

 Q_SIGNALS:
  void changed();
  void failed(const QString& message);

 private:
  void followSession();
  void invalidate();
  void open();
  void readBytes();
  void publish(Compared compared);

  Session& m_session;
  std::array<std::filesystem::path, 2> m_paths;
  std::optional<size_t> m_followingSide = 0;
  std::optional<size_t> m_editedSide;
  std::weak_ptr<const Model> m_followed;
  std::string m_followedRun;
  Pairing m_pairing{PairBy::kAuto};
  std::optional<double> m_tolerance;
  ComparedPtr m_compared;
  std::optional<Compared> m_latest;  // Before it is added up.
  bool m_isWatched = false;
  std::weak_ptr<const Model> m_outdated;  // What was open at the last reload.
  bool m_isStale = true;
  bool m_awaitsBytes = false;
  Job m_openJob;
  Job m_bytesJob;
  Job m_rollupJob;
};

}  // namespace ckptscope::ui
