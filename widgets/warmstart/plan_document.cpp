#include "widgets/warmstart/plan_document.h"

#include "core/warmstart/exports.h"
#include "core/warmstart/plan/plan_file.h"
#include "widgets/common/text.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

namespace fs = std::filesystem;

struct Outcome {
  std::map<fs::path, OutlinePtr> outlines;  // The checkpoints that the plan names.
  absl::StatusOr<PreviewPtr> preview;
};

absl::StatusOr<PreviewPtr> previewOf(
    const Plan& plan, absl::FunctionRef<absl::StatusOr<OutlinePtr>(const fs::path&)> open,
    VocabularyCache& vocabularies, const Work& work) {
  std::vector<OutlinePtr> sources;
  for (const fs::path& path : plan.sources) {
    CKPT_ASSIGN_OR_RETURN(sources.emplace_back(), open(path));
    CKPT_RETURN_IF_ERROR(sources.back()->side->CheckHasValues());
  }
  OutlinePtr target;
  if (!plan.target.empty()) {
    CKPT_ASSIGN_OR_RETURN(target, open(plan.target));
  }
  return Preview::make(plan, sources, target, vocabularies, work);
}

OutlinePtr outlineOf(std::shared_ptr<const Model> model) {
  return std::make_shared<const Outline>(std::make_shared<const Side>(std::move(model)));
}

}  // namespace

// A plan is small, so each undo command stores a full copy.
class PlanDocument::Change : public QUndoCommand {
 public:
  Change(PlanDocument& document, const QString& title, Plan after, Merge merge)
      : QUndoCommand(title),
        m_document(document),
        m_before(document.plan()),
        m_after(std::move(after)),
        m_merge(merge) {}

  void undo() override { m_document.setPlan(m_before); }
  void redo() override { m_document.setPlan(m_after); }
  int id() const override { return static_cast<int>(m_merge); }

  bool mergeWith(const QUndoCommand* next) override {
    m_after = static_cast<const Change*>(next)->m_after;
    setObsolete(m_after == m_before);
    return true;
  }

 private:
  PlanDocument& m_document;
  Plan m_before;
  Plan m_after;
  Merge m_merge;
};

PlanDocument::PlanDocument(Session& session, QObject* parent)
    : QObject(parent),
      m_session(session),
      m_previewJob(session.runner(), tr("Planning")),
      m_fileJob(session.runner()),
      m_sourceJob(session.runner(), tr("Opening")),
      m_targetJob(session.runner(), tr("Opening")) {
  connect(&session, &Session::documentChanged, this, &PlanDocument::followSession);
  connect(&m_previewJob, &Job::interrupted, this,
          [this] { Q_EMIT failed(tr("Planning was cancelled. Reload (F5) to continue.")); });
}

void PlanDocument::setWatched(bool isWatched) {
  m_isWatched = isWatched;
  if (!isPreviewCurrent() || m_outlines.empty()) refresh();
}

size_t PlanDocument::currentSource() const {
  return m_currentSource < m_plan.sources.size() ? m_currentSource : 0;
}

void PlanDocument::setCurrentSource(size_t source) {
  if (std::exchange(m_currentSource, source) != source) Q_EMIT currentSourceChanged();
}

void PlanDocument::edit(const QString& title, const std::function<void(Plan&)>& change,
                        Merge merge) {
  Plan after = m_plan;
  change(after);
  if (after != m_plan)
    m_undoStack.push(new Change(*this, withoutMnemonics(title), std::move(after), merge));
}

void PlanDocument::addRule(Rule rule) {
  rule.source = currentSource();
  edit(displayText(Describe(rule)), [&](Plan& plan) { plan.AddRule(rule); });
}

void PlanDocument::addRules(const QString& title, const std::vector<Rule>& rules) {
  edit(title, [&](Plan& plan) {
    for (Rule rule : rules) {
      rule.source = currentSource();
      plan.AddRule(std::move(rule));
    }
  });
}

void PlanDocument::setSource(size_t source, const fs::path& path) {
  openThen(path, true, [this, source](const fs::path& found) {
    edit(tr("Choose a source"), [&](Plan& plan) {
      (source < plan.sources.size() ? plan.sources[source] : plan.sources.emplace_back()) = found;
      fitForm(plan, found);
    });
    setCurrentSource(std::min(source, m_plan.sources.size() - 1));
  });
}

void PlanDocument::setTarget(const fs::path& path) {
  const auto use = [this](const fs::path& found) {
    edit(tr("Choose the target"), [&](Plan& plan) {
      plan.target = found;
      fitForm(plan, found);
    });
  };
  path.empty() ? use(path) : openThen(path, false, use);
}

void PlanDocument::startOver(const fs::path& target) {
  Plan plan{.target = target, .rules = {{Rule::Action::kAllWeights}}};
  if (const Save* save = m_session.save()) plan.sources = {save->address.path()};
  replacePlan(std::move(plan), {});
}

void PlanDocument::open(const fs::path& file) {
  m_fileJob.start(
      [file](const Work&) { return ReadPlan(file); },
      [this, file](absl::StatusOr<Plan> plan) {
        if (!plan.ok()) {
          Q_EMIT failed(errorText(plan.status()));
          return;
        }
        if (!m_session.mayConnectTo(plan->Paths(), tr("This plan"))) {
          Q_EMIT failed(tr(
              "The plan was not opened, since it reads from a server that you have not accepted."));
          return;
        }
        replacePlan(*std::move(plan), file);
        Q_EMIT opened();
      });
}

void PlanDocument::save(const fs::path& file) {
  m_fileJob.start(
      [plan = m_plan, preview = m_preview, file](const Work&) {
        return WritePlan(plan, file, preview ? InputFilesOf(preview->mapping) : InputFiles());
      },
      [this, plan = m_plan, file](const absl::Status& status) {
        if (!status.ok()) {
          Q_EMIT failed(errorText(status));
          return;
        }
        m_file = file;
        if (plan == m_plan) m_undoStack.setClean();
        Q_EMIT saved();
      });
}

void PlanDocument::reload() {
  m_outdated = m_session.edits().original();
  m_outlines.clear();
  refresh();
}

void PlanDocument::setPlan(Plan plan) {
  m_plan = std::move(plan);
  refresh();
  Q_EMIT planChanged();
}

void PlanDocument::replacePlan(Plan plan, fs::path file) {
  m_file = std::move(file);
  m_undoStack.clear();
  m_outlines.clear();
  m_currentSource = 0;
  m_preview.reset();
  setPlan(std::move(plan));
  Q_EMIT previewChanged();
}

// Until the user edits, opens or saves the plan, its source follows the open save.
void PlanDocument::followSession() {
  if (isUntouched()) startOver(m_session.save() != nullptr ? m_plan.target : fs::path());
}

// Points the plan at the target's exact save, and picks an export format that works for the target.
// Returns whether the plan changed.
bool PlanDocument::adaptToTarget() {
  const Side& target = m_preview->mapping.target();
  Plan plan = m_plan;
  if (!plan.target.empty()) plan.target = target.model().save().address.path();
  if (!target.is_of_tensorflow() ||
      !m_preview->mapping.inputs.sources.front()->is_of_tensorflow()) {
    plan.form = kCheckpointForm;
  } else if (const std::string_view form = target.rules().usual_form(target); !form.empty()) {
    plan.form = form;
  }
  if (plan == m_plan) return false;
  if (!plan.target.empty()) m_outlines[plan.target] = m_preview->target.outline;
  m_preview.reset();
  Q_EMIT previewChanged();
  setPlan(std::move(plan));
  return true;
}

// A ready checkpoint is the one form that suits every format.
void PlanDocument::fitForm(Plan& plan, const fs::path& added) const {
  if (m_outlines.contains(added) && !m_outlines.at(added)->side->is_of_tensorflow())
    plan.form = kCheckpointForm;
}

void PlanDocument::refresh() {
  m_previewJob.stop();
  if (!m_isWatched || m_plan.sources.empty()) return;
  DocumentPtr browsed = m_session.document();
  if (browsed && browsed->original() == m_outdated.lock()) browsed.reset();
  m_previewJob.start(
      [plan = m_plan, known = m_outlines, browsed,
       vocabularies = m_vocabularies](const Work& work) {
        Outcome outcome;
        const auto open = [&](const fs::path& path) -> absl::StatusOr<OutlinePtr> {
          OutlinePtr outline = known.contains(path) ? known.at(path) : nullptr;
          if (!outline && browsed && browsed->model->save().address.path() == path)
            outline = outlineOf(browsed->original());
          if (!outline) {
            CKPT_ASSIGN_OR_RETURN(outline, openOutline(path));
          }
          return outcome.outlines[path] = outline;
        };
        outcome.preview = previewOf(plan, open, *vocabularies, work);
        return outcome;
      },
      [this](Outcome outcome) {
        m_outlines = std::move(outcome.outlines);
        m_preview = outcome.preview.value_or(nullptr);
        if (m_preview && isUntouched() && adaptToTarget()) return;
        Q_EMIT previewChanged();
        if (!m_preview) Q_EMIT failed(errorText(outcome.preview.status()));
      });
}

void PlanDocument::openThen(const fs::path& path, bool isSource,
                            std::function<void(const fs::path&)> use) {
  (isSource ? m_sourceJob : m_targetJob)
      .start(
          [path, isSource](const Work&) -> absl::StatusOr<OutlinePtr> {
            CKPT_ASSIGN_OR_RETURN(OutlinePtr outline, openOutline(path));
            if (isSource) CKPT_RETURN_IF_ERROR(outline->side->CheckHasValues());
            return outline;
          },
          [this, use = std::move(use)](const absl::StatusOr<OutlinePtr>& outline) {
            if (!outline.ok()) {
              Q_EMIT failed(errorText(outline.status()));
              return;
            }
            // Store the exact save, since a run's folder would later resolve to a newer save.
            const fs::path found = (*outline)->side->model().save().address.path();
            m_outlines[found] = *outline;
            use(found);
          });
}

absl::StatusOr<OutlinePtr> openOutline(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(auto model, openModel(path));
  return outlineOf(std::move(model));
}

}  // namespace ckptscope::ui
