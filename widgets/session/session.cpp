#include "widgets/session/session.h"

#include <set>

#include "core/base/text.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {

namespace {

// Returns an absolute path without "." or "..". Links are not resolved, so ".." is kept if removing
// it would change the target.
std::filesystem::path normalizedPath(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  if (Address(path).is_remote()) return path;
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  if (error) return path;
  const fs::path normal = whole.lexically_normal();
  const bool hasDots = std::count(whole.begin(), whole.end(), "..") > 0;
  return !hasDots || fs::weakly_canonical(normal, error) == fs::weakly_canonical(whole, error)
             ? normal
             : whole;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> openModel(const std::filesystem::path& path) {
  return Model::OpenPath(normalizedPath(path));
}

std::chrono::seconds pollIntervalFor(const Address& folder) {
  return std::chrono::seconds(folder.is_remote() ? 10 : 2);
}

struct Session::Attempt {
  std::optional<Location> location;
  absl::Status error;
  DocumentPtr document;  // Null with no error if the user has to choose.
};

Session::Session()
    : m_openJob(m_runner, tr("Opening")),
      m_viewJob(m_runner),
      m_listJob(m_runner),
      m_statistics(m_runner),
      m_findings(m_runner, m_statistics),
      m_edits(m_runner) {
  connect(&m_edits, &EditStore::replayed, this, &Session::matchView);
  connect(&m_openJob, &Job::interrupted, this, &Session::openInterrupted);
  // Poll, since network file systems do not report changes.
  m_poll.start(pollIntervalFor({}));
  connect(&m_poll, &QTimer::timeout, this, &Session::lookForSaves);
}

const Save* Session::save() const {
  return m_location.chosen ? &m_location.saves[*m_location.chosen] : nullptr;
}

void Session::open(const std::filesystem::path& path, std::function<void()> then) {
  startOpening(
      [path, keys = m_showsKeys](const Work& work) -> Attempt {
        auto location = Locate(normalizedPath(path), work);
        if (!location.ok()) return {.error = location.status()};
        if (location->is_ambiguous) return {.location = *std::move(location)};
        return tryOpening(*std::move(location), keys);
      },
      std::move(then));
}

void Session::openSave(Location location, size_t save) {
  if (save >= location.saves.size()) return;
  location.chosen = save;
  location.note.clear();
  startOpening([location = std::move(location), keys = m_showsKeys](const Work&) {
    return tryOpening(location, keys);
  });
}

void Session::reload() {
  if (save() == nullptr) return;
  startOpening([old = m_location, keys = m_showsKeys](const Work& work) -> Attempt {
    absl::StatusOr<Location> location = LocateAgain(old, work);
    if (!location.ok()) return {.error = location.status()};
    return tryOpening(*std::move(location), keys);
  });
}

void Session::startOpening(std::function<Attempt(const Work&)> open, std::function<void()> then) {
  m_openJob.start(
      [open = std::move(open)](const Work& work) {
        Attempt attempt = open(work);
        const absl::Status failure = TakeFailureOfJob();
        return failure.ok() ? std::move(attempt) : Attempt{.error = failure};
      },
      [this, then = std::move(then)](Attempt attempt) {
        if (accept(std::move(attempt)) && then) then();
      });
}

bool Session::mayConnectTo(std::span<const std::filesystem::path> paths,
                           const QString& namedBy) const {
  std::set<std::string> servers;
  for (const std::filesystem::path& path : paths) {
    if (const Address address = path; !MayConnectTo(address)) servers.emplace(address.root());
  }
  if (servers.empty()) return true;
  const QString question =
      tr("%1 reads from %2. Connect there, with your credentials for that service?")
          .arg(namedBy, displayText(JoinWords(std::vector(servers.begin(), servers.end()), "and")));
  if (!m_mayConnect || !m_mayConnect(question)) return false;
  for (const std::string& server : servers) GivenByUser(server);
  return true;
}

void Session::close() {
  if (m_mayLeave && !m_mayLeave()) return;
  m_openJob.stop();
  setLocation({});
  m_edits.setOriginal(nullptr, false);
  setDocument(nullptr);
}

void Session::setShowsKeys(bool showsKeys) {
  m_showsKeys = showsKeys;
  matchView();
}

void Session::matchView() {
  m_viewJob.stop();
  const Replay& replay = m_edits.replay();
  // After a reload, keep showing the old document until the steps have been applied again.
  const bool isWaiting = !m_edits.recipe().empty() && !replay.revision && replay.error.ok();
  const RevisionPtr revision = replay.steps.empty() ? nullptr : replay.revision;
  const std::shared_ptr<const Model> model = revision ? revision->model : m_edits.original();
  if (!m_document || !model || isWaiting ||
      (m_document->model == model && m_document->view.has_value() != m_showsKeys))
    return;
  m_viewJob.start([model, revision, keys = m_showsKeys](
                      const Work&) { return Document::make(model, keys, revision); },
                  [this](DocumentPtr document) { setDocument(std::move(document)); });
}

Session::Attempt Session::tryOpening(Location location, bool showsKeys) {
  if (!location.chosen) return {.location = std::move(location)};
  if (location.is_ambiguous) location.KeepChosenRun();
  const auto model = Model::Open(location.saves[*location.chosen]);
  if (!model.ok()) return {.location = std::move(location), .error = model.status()};
  return {.location = std::move(location), .document = Document::make(*model, showsKeys)};
}

bool Session::accept(Attempt attempt) {
  if (!attempt.error.ok() || !attempt.location) {
    Q_EMIT openFailed(QString::fromStdString(Printable(MessageOf(attempt.error))),
                      attempt.location);
    return false;
  }
  if (!attempt.document) {
    m_runsAtHand = attempt.location->LatestOfEachRun();
    Q_EMIT choiceNeeded(*attempt.location);
    return false;
  }
  const bool isSameSave = save() != nullptr && *save() == attempt.document->model->save();
  if (!isSameSave && m_mayLeave && !m_mayLeave()) {
    Q_EMIT openInterrupted();
    return false;
  }
  setLocation(*std::move(attempt.location));
  m_edits.setOriginal(attempt.document->model, isSameSave);
  if (m_edits.recipe().empty()) setDocument(std::move(attempt.document));
  return true;
}

void Session::setDocument(DocumentPtr document) {
  DocumentPtr old = std::exchange(m_document, std::move(document));
  m_statistics.setDocument(m_document);
  m_findings.setModel(m_document ? m_document->model : nullptr);
  matchView();
  Q_EMIT documentChanged();
  // Freeing 100,000 variables here would stall the window.
  if (old) m_runner.release(std::move(old));
}

void Session::setLocation(Location location) {
  m_listJob.stop();
  m_listedAt = {};
  m_location = std::move(location);
  m_poll.setInterval(pollIntervalFor(m_location.folder));
  Q_EMIT locationChanged();
}

void Session::lookForSaves() {
  if (save() == nullptr || !save()->has_values || save()->address.parent() != m_location.folder ||
      m_listJob.isRunning() || m_openJob.isRunning())
    return;
  using Time = std::chrono::system_clock::time_point;
  m_listJob.start(
      [location = m_location, listedAt = m_listedAt](const Work& work) {
        const Time changedAt = Stat(location.folder, work).value_or(Entry()).modified;
        // Keep listing for a while after a change, since folder times are coarse and a save may be
        // half written.
        const bool isQuiet = changedAt == listedAt && changedAt < std::chrono::system_clock::now() -
                                                                      std::chrono::seconds(10);
        // Only a local folder tells when it changed.
        if (isQuiet && !location.folder.is_remote()) return std::pair(location, changedAt);
        // If the listing fails, the old list stays and the next poll tries again.
        const absl::StatusOr<Location> current = WithCurrentSaves(location, work);
        TakeFailureOfJob().IgnoreError();
        return current.ok() ? std::pair(*current, changedAt) : std::pair(location, Time());
      },
      [this](std::pair<Location, Time> found) {
        if (found.first.saves != m_location.saves) setLocation(std::move(found.first));
        m_listedAt = found.second;
      });
}

}  // namespace ckptscope::ui
