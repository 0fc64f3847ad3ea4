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

// The result of comparing two checkpoints. It is immutable, so jobs can share it.
struct Compared {
  std::shared_ptr<const Comparison> comparison;
  std::shared_ptr<const Branches> branches;  // Each item is a pair.
  std::shared_ptr<const std::vector<PairOutcome>> outcomes;
  bool hasReadBytes = false;
  std::vector<RenameSuggestion> suggestions;
  std::optional<double> tolerance;
  std::vector<Rollup> rollups;  // For each node.
  QString verdict;
};

using ComparedPtr = std::shared_ptr<const Compared>;

// Holds which two checkpoints are compared, and how. A checksum comparison from the indexes is
// published first, and a byte comparison follows.
class CompareDocument : public QObject {
  Q_OBJECT

 public:
  explicit CompareDocument(Session& session, QObject* parent = nullptr);

  Session& session() const { return m_session; }
  // A is side 0. It follows the session's open save until the user chooses another path.
  const std::filesystem::path& path(size_t side) const { return m_paths.at(side); }
  const Pairing& pairing() const { return m_pairing; }
  // Null until both checkpoints have opened.
  const ComparedPtr& compared() const { return m_compared; }
  // Remote values are compared only on request. Zero unless they wait for that.
  int64_t bytesToDownload() const;
  void acceptDownload();
  bool isReading() const { return m_bytesJob.isRunning(); }

  void setPath(size_t side, const std::filesystem::path& path);
  // Compares the open save on disk with its edited version.
  void compareWithEdited();
  bool isEdited(size_t side) const { return m_editedSide == side; }
  void swap();
  void setPairing(Pairing pairing);
  void setTolerance(std::optional<double> tolerance);
  // Nothing is read until the page is visible.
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
  std::array<std::filesystem::path, 2> m_acceptedPaths;
  std::optional<size_t> m_followingSide = 0;
  std::optional<size_t> m_editedSide;
  std::weak_ptr<const Model> m_followed;
  std::string m_followedRun;
  Pairing m_pairing{PairBy::kAuto};
  std::optional<double> m_tolerance;
  ComparedPtr m_compared;
  std::optional<Compared> m_latest;  // The latest result, without rollups.
  bool m_isWatched = false;
  std::weak_ptr<const Model> m_outdated;  // The model that was open at the last reload.
  bool m_isStale = true;
  bool m_awaitsBytes = false;
  Job m_openJob;
  Job m_bytesJob;
  Job m_rollupJob;
};

}  // namespace ckptscope::ui
