#include "widgets/compare/compare_document.h"

#include <numeric>
#include <utility>

#include "core/base/numbers.h"
#include "widgets/common/text.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

// The model of each side that is already open, or null.
using Models = std::array<std::shared_ptr<const Model>, 2>;

absl::StatusOr<InventoryPtr> openSide(const std::filesystem::path& path,
                                      std::shared_ptr<const Model> model) {
  if (!model) {
    CKPT_ASSIGN_OR_RETURN(model, openModel(path));
  }
  // Refuse an incomplete listing, whose missing tensors would show up as differences.
  if (!model->stored().is_listing_complete()) return model->stored().problems().front();
  auto inventory =
      std::make_shared<const Inventory>(std::move(model), Inventory::Coverage::kEveryKey);
  CKPT_RETURN_IF_ERROR(inventory->CheckHasValues());
  return inventory;
}

std::vector<RenameSuggestion> suggestionsFor(const Comparison& comparison, const Work& work) {
  std::vector<size_t> onlyInA;
  std::vector<size_t> onlyInB;
  for (size_t pair = 0; pair < comparison.pairs().size(); ++pair) {
    const auto& [a, b] = comparison.pairs()[pair];
    if (a.has_value() != b.has_value() && comparison.ItemOf(pair).IsModelState())
      (a ? onlyInA : onlyInB).push_back(a ? *a : *b);
  }
  std::vector<RenameSuggestion> suggestions =
      SuggestRenames(comparison.a(), onlyInA, comparison.b(), onlyInB, work);
  std::erase_if(suggestions,
                [](const RenameSuggestion& each) { return each.rename.from == each.rename.to; });
  return suggestions;
}

// Pattern renames cannot be inverted, so they are skipped when going backwards.
std::vector<Rename> renamesIn(const Recipe& steps, bool isBackwards) {
  std::vector<Rename> renames;
  for (const Step& step : steps) {
    const bool isPattern = step.subject.by == Subject::By::kPattern;
    if (step.action != Step::Action::kRename) continue;
    if (!isBackwards) renames.push_back({step.subject.text, step.value, isPattern});
    if (isBackwards && !isPattern) renames.insert(renames.begin(), {step.value, step.subject.text});
  }
  return renames;
}

absl::StatusOr<Compared> compareByChecksum(const std::array<std::filesystem::path, 2>& paths,
                                           const Pairing& pairing, const Models& models,
                                           const Work& work) {
  CKPT_ASSIGN_OR_RETURN(InventoryPtr a, openSide(paths[0], models[0]));
  CKPT_ASSIGN_OR_RETURN(InventoryPtr b, openSide(paths[1], models[1]));
  CKPT_ASSIGN_OR_RETURN(Comparison comparison,
                        Comparison::Of(std::move(a), std::move(b), pairing, work));
  std::vector<PairOutcome> outcomes(comparison.pairs().size());
  for (size_t pair = 0; pair < outcomes.size(); ++pair)
    outcomes[pair] = comparison.CompareByChecksum(pair);
  Compared compared{
      .branches = std::make_shared<const Branches>(TreeOfPairs(comparison)),
      .outcomes = std::make_shared<const std::vector<PairOutcome>>(std::move(outcomes)),
      .suggestions = suggestionsFor(comparison, work)};
  compared.comparison = std::make_shared<const Comparison>(std::move(comparison));
  return compared;
}

}  // namespace

CompareDocument::CompareDocument(Session& session, QObject* parent)
    : QObject(parent),
      m_session(session),
      m_openJob(session.runner(), tr("Opening")),
      m_bytesJob(session.runner(), tr("Comparing")),
      m_rollupJob(session.runner()) {
  connect(&session, &Session::documentChanged, this, &CompareDocument::followSession);
  connect(&m_openJob, &Job::interrupted, this, [this] {
    m_isStale = true;
    Q_EMIT failed(tr("Opening was cancelled. Reload (F5) to continue."));
  });
  connect(&m_bytesJob, &Job::interrupted, this, &CompareDocument::changed);
}

void CompareDocument::setPath(size_t side, const std::filesystem::path& path) {
  if (m_followingSide == side) m_followingSide.reset();
  if (m_editedSide == side) m_editedSide.reset();
  m_paths.at(side) = path;
  m_pairing.renames.clear();
  invalidate();
}

void CompareDocument::compareWithEdited() {
  m_paths.fill(m_session.save()->address.path());
  m_followingSide = 0;
  m_editedSide = 1;
  m_pairing.renames.clear();
  invalidate();
}

void CompareDocument::swap() {
  if (m_editedSide) m_editedSide = 1 - *m_editedSide;
  std::swap(m_paths[0], m_paths[1]);
  if (m_followingSide) m_followingSide = 1 - *m_followingSide;
  for (Rename& rename : m_pairing.renames) std::swap(rename.from, rename.to);
  invalidate();
}

void CompareDocument::setPairing(Pairing pairing) {
  m_pairing = std::move(pairing);
  invalidate();
}

void CompareDocument::setTolerance(std::optional<double> tolerance) {
  m_tolerance = tolerance;
  if (m_latest) publish(*m_latest);
}

void CompareDocument::setWatched(bool isWatched) {
  m_isWatched = isWatched;
  if (m_isWatched && m_isStale) open();
}

void CompareDocument::reload() {
  m_outdated = m_session.edits().original();
  invalidate();
}

void CompareDocument::followSession() {
  const std::shared_ptr<const Model>& original = m_session.edits().original();
  const bool isSameSave = std::exchange(m_followed, original).lock() == original && original;
  const bool showedEdits = m_editedSide.has_value();
  if (showedEdits && !isSameSave && m_session.edits().recipe().empty()) {
    m_paths.at(*m_editedSide).clear();
    m_editedSide.reset();
  }
  const std::string run = m_session.save() != nullptr ? m_session.save()->series : "";
  // Opening another run resets A to follow the session.
  if (std::exchange(m_followedRun, run) != run && !m_followingSide) m_followingSide = 0;
  if (m_session.save() == nullptr) {
    m_paths = {};
    m_followingSide = 0;
  } else if (m_followingSide && !isSameSave) {
    m_paths.at(*m_followingSide) = m_session.save()->address.path();
  } else if (!showedEdits) {
    return;
  }
  invalidate();
}

void CompareDocument::invalidate() {
  for (Job* job : {&m_openJob, &m_bytesJob, &m_rollupJob}) job->stop();
  m_isStale = true;
  m_latest.reset();
  m_compared.reset();
  if (m_isWatched) open();
  Q_EMIT changed();
}

void CompareDocument::open() {
  if (m_paths[0].empty() || m_paths[1].empty()) return;
  m_isStale = false;
  Models models;
  const DocumentPtr& browsed = m_session.document();
  for (size_t side = 0; browsed && side < models.size(); ++side) {
    if (browsed->original() != m_outdated.lock() &&
        browsed->model->save().address.path() == m_paths.at(side))
      models.at(side) = browsed->original();
    if (isEdited(side)) models.at(side) = browsed->model;
  }
  Pairing pairing = m_pairing;
  pairing.translation = Translation::kBetweenLayouts;
  if (m_editedSide) pairing.edits = renamesIn(m_session.edits().replay().steps, isEdited(0));
  m_openJob.start([paths = m_paths, pairing, models](
                      const Work& work) { return compareByChecksum(paths, pairing, models, work); },
                  [this](absl::StatusOr<Compared> compared) {
                    if (!compared.ok()) {
                      Q_EMIT failed(errorText(compared.status()));
                      return;
                    }
                    m_paths = {compared->comparison->a().model().save().address.path(),
                               compared->comparison->b().model().save().address.path()};
                    m_awaitsBytes = true;
                    publish(*std::move(compared));
                  });
}

int64_t CompareDocument::bytesToDownload() const {
  if (!m_compared || m_compared->hasReadBytes || isReading()) return 0;
  int64_t bytes = 0;
  for (const Inventory* side : {&m_compared->comparison->a(), &m_compared->comparison->b()}) {
    if (!side->model().save().address.is_remote()) continue;
    for (const TensorInfo& tensor : side->model().stored().tensors())
      bytes = SaturatingAdd(bytes, tensor.bytes);
  }
  return bytes;
}

void CompareDocument::acceptDownload() {
  if (!m_latest) return;
  m_acceptedPaths = m_paths;
  readBytes();
  Q_EMIT changed();
}

void CompareDocument::readBytes() {
  m_bytesJob.start(
      [compared = m_latest.value()](const Work& work) {
        auto outcomes = std::make_shared<std::vector<PairOutcome>>(*compared.outcomes);
        std::vector<size_t> pairs(outcomes->size());
        std::iota(pairs.begin(), pairs.end(), 0);
        Compared read = compared;
        read.hasReadBytes = compared.comparison
                                ->CompareValues(pairs, work,
                                                [&](size_t pair, PairOutcome outcome) {
                                                  (*outcomes)[pair] = std::move(outcome);
                                                })
                                .ok();
        read.outcomes = std::move(outcomes);
        return read;
      },
      [this](Compared read) { publish(std::move(read)); });
}

void CompareDocument::publish(Compared compared) {
  compared.tolerance = m_tolerance;
  m_latest = std::move(compared);
  m_rollupJob.start(
      [latest = *m_latest](const Work&) {
        auto added = std::make_shared<Compared>(latest);
        added->rollups =
            RollUp(*latest.comparison, latest.branches->tree, *latest.outcomes, latest.tolerance);
        added->verdict = displayText(
            VerdictOf(latest.branches->tree, added->rollups,
                      RollUpByRole(*latest.comparison, latest.branches->tree, NameTree::kRoot,
                                   *latest.outcomes, latest.tolerance)));
        return ComparedPtr(std::move(added));
      },
      [this](ComparedPtr added) {
        m_compared = std::move(added);
        // Start the byte comparison after the checksum result is shown, so that the two arrive in
        // order.
        if (std::exchange(m_awaitsBytes, false) &&
            (m_acceptedPaths == m_paths || bytesToDownload() == 0))
          readBytes();
        Q_EMIT changed();
      });
}

}  // namespace ckptscope::ui
