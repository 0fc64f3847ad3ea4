#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include <QUndoStack>

#include "widgets/jobs/job.h"
#include "widgets/warmstart/preview.h"

namespace ckptscope::ui {

class Session;

// Owns the plan being edited, its undo stack, and the preview computed from the plan.
class PlanDocument : public QObject {
  Q_OBJECT

 public:
  // Consecutive edits of the same kind, such as keystrokes, are undone together.
  enum class Merge : std::int8_t { Never = -1, PastedText, StepsToLive };

  explicit PlanDocument(Session& session, QObject* parent = nullptr);

  Session& session() const { return m_session; }
  const Plan& plan() const { return m_plan; }
  QUndoStack& undoStack() { return m_undoStack; }
  const std::shared_ptr<VocabularyCache>& vocabularies() const { return m_vocabularies; }
  // Empty until the plan has been saved or opened.
  const std::filesystem::path& file() const { return m_file; }

  // Null if the files cannot be opened. The preview lags behind the plan while its job runs.
  const PreviewPtr& preview() const { return m_preview; }
  bool isPreviewCurrent() const { return m_preview && m_preview->mapping.plan == m_plan; }
  // No preview is computed until the page is visible.
  void setWatched(bool isWatched);

  // The source that new rules load from.
  size_t currentSource() const;
  void setCurrentSource(size_t source);

  void edit(const QString& title, const std::function<void(Plan&)>& change,
            Merge merge = Merge::Never);
  void addRule(Rule rule);
  // They are undone together.
  void addRules(const QString& title, const std::vector<Rule>& rules);

  // These change the plan once the path has been opened. An index past the last source adds a
  // source.
  void setSource(size_t source, const std::filesystem::path& path);
  void setTarget(const std::filesystem::path& path);
  // Discards all edits, and uses the session's open save as the source.
  void startOver(const std::filesystem::path& target = {});
  void open(const std::filesystem::path& file);
  void save(const std::filesystem::path& file);
  // Reads the checkpoints again.
  void reload();

 Q_SIGNALS:
  void planChanged();
  void previewChanged();
  void currentSourceChanged();
  void opened();
  void saved();
  void failed(const QString& message);

 private:
  class Change;
  using Outlines = std::map<std::filesystem::path, OutlinePtr>;

  void setPlan(Plan plan);
  void replacePlan(Plan plan, std::filesystem::path file);
  bool isUntouched() const { return m_undoStack.count() == 0 && m_file.empty(); }
  void followSession();
  bool adaptToTarget();
  void fitForm(Plan& plan, const std::filesystem::path& added) const;
  void refresh();
  void openThen(const std::filesystem::path& path, bool isSource,
                std::function<void(const std::filesystem::path&)> use);

  Session& m_session;
  Plan m_plan;
  std::filesystem::path m_file;
  QUndoStack m_undoStack;
  PreviewPtr m_preview;
  Outlines m_outlines;
  std::weak_ptr<const Model> m_outdated;  // The model that was open at the last reload.
  std::shared_ptr<VocabularyCache> m_vocabularies = std::make_shared<VocabularyCache>();
  size_t m_currentSource = 0;
  bool m_isWatched = false;
  Job m_previewJob;
  Job m_fileJob;
  Job m_sourceJob;
  Job m_targetJob;
};

// Locates and opens any path that the user may give. This reads files, so call it from a job.
absl::StatusOr<OutlinePtr> openOutline(const std::filesystem::path& path);

}  // namespace ckptscope::ui
