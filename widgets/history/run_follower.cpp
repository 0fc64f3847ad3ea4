#include "widgets/history/run_follower.h"

#include <ranges>
#include <set>

#include "core/base/numbers.h"
#include "core/compare/history/history_summary.h"
#include "core/model/locate.h"
#include "core/summaries/summaries.h"
#include "widgets/common/text.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

// Fewer than a command reads side by side, so that the first results show sooner.
constexpr size_t kSavesAtOnce = 8;

struct PollResult {
  Save member;
  std::vector<Save> saves;
  bool hasChanged = false;
  absl::Status failure;  // Of the storage.
};

absl::StatusOr<PollResult> pollRun(const std::filesystem::path& path,
                                   const std::optional<Save>& member, const RunHistoryPtr& known) {
  PollResult result{member.value_or(Save{})};
  if (!member) {
    CKPT_ASSIGN_OR_RETURN(const Location location, Locate(path));
    if (!location.chosen)
      return absl::InvalidArgumentError(path.string() +
                                        " holds several runs; choose a file from one run");
    result.member = location.saves[*location.chosen];
  }
  CKPT_ASSIGN_OR_RETURN(result.saves, SavesOfRun(result.member));
  result.hasChanged = !known || !IsUpToDate(known->history, result.saves);
  return result;
}

std::shared_ptr<const Branches> branchesOf(const Snapshot& latest, const RunHistoryPtr& before) {
  if (before && before->latest &&
      std::ranges::equal(latest.traces, before->latest->traces, {}, &Trace::path, &Trace::path))
    return before->branches;
  return std::make_shared<const Branches>(TreeOfTraces(latest));
}

int64_t bytesOfSavesNotIn(const History& history, std::span<const Save> saves) {
  std::set<Address> read;
  for (const SnapshotPtr& snapshot : history.snapshots) read.insert(snapshot->save.address);
  int64_t bytes = 0;
  for (const Save& save : saves) {
    for (const Address& file : read.contains(save.address) ? std::vector<Address>() : save.files)
      bytes = SaturatingAdd(bytes, Stat(file).value_or(Entry()).size);
  }
  return bytes;
}

absl::StatusOr<RunHistoryPtr> readMoreSaves(const RunHistoryPtr& known,
                                            const std::vector<Save>& saves, bool mayRead,
                                            const Work& work) {
  auto runHistory = std::make_shared<RunHistory>();
  // The page redraws everything after each batch, so the time budget grows with the history.
  const size_t traces =
      known && known->latest ? known->history.snapshots.size() * known->latest->traces.size() : 0;
  std::chrono::milliseconds timeBudget(200 + (traces / 200));
  // Each batch also asks a server about every save.
  if (!saves.empty() && saves.front().address.is_remote())
    timeBudget += std::chrono::milliseconds(40 * saves.size());
  CKPT_ASSIGN_OR_RETURN(runHistory->history,
                        Advance(known ? known->history : History{}, saves, work,
                                {mayRead ? timeBudget : std::chrono::hours(1), kSavesAtOnce},
                                SourceOfSnapshots({.is_cache = true}, saves, mayRead)));
  if (!mayRead && runHistory->history.waiting > 0)
    runHistory->bytesToDownload = bytesOfSavesNotIn(runHistory->history, saves);
  runHistory->verdict = VerdictOf(runHistory->history);
  if (known) runHistory->scalars = known->scalars;
  // The saves come first, since a long run's event files can take a while.
  if (mayRead && runHistory->history.waiting == 0) runHistory->scalars.Update(saves, work);
  runHistory->latest = runHistory->history.LatestReadable();
  if (!runHistory->latest) return runHistory;
  runHistory->branches = branchesOf(*runHistory->latest, known);
  runHistory->nodes =
      SummarizeNodes(runHistory->history, *runHistory->latest, runHistory->branches->tree);
  return runHistory;
}

RunHistoryPtr withFailedSavesReset(RunHistory runHistory) {
  runHistory.history.RetryFailedSaves();
  return std::make_shared<const RunHistory>(std::move(runHistory));
}

}  // namespace

RunFollower::RunFollower(JobRunner& runner, QObject* parent)
    : QObject(parent), m_pollJob(runner), m_readJob(runner, tr("Reading saves")) {
  // Poll, since network file systems do not report changes.
  m_pollTimer.setInterval(pollIntervalFor({}));
  connect(&m_pollTimer, &QTimer::timeout, this, &RunFollower::poll);
  connect(&m_readJob, &Job::interrupted, this, [this] {
    m_isPaused = true;
    Q_EMIT changed();
  });
}

void RunFollower::setRun(const std::filesystem::path& path) { follow(path, std::nullopt); }

void RunFollower::setRunOf(const Save& member) { follow(member.address.path(), member); }

void RunFollower::follow(const std::filesystem::path& path, std::optional<Save> member) {
  m_pollJob.stop();
  m_readJob.stop();
  m_path = path;
  m_member = std::move(member);
  m_runHistory.reset();
  m_mayRead = !Address(path).is_remote();
  m_problem.clear();
  m_pollTimer.setInterval(pollIntervalFor(path));
  pollNow();
  Q_EMIT changed();
}

void RunFollower::setWatched(bool isWatched) {
  m_isWatched = isWatched;
  isWatched ? m_pollTimer.start() : m_pollTimer.stop();
  poll();
}

void RunFollower::acceptDownload() {
  m_mayRead = true;
  m_readJob.stop();
  if (m_runHistory) {
    RunHistory accepted = *m_runHistory;
    accepted.bytesToDownload.reset();
    m_runHistory = std::make_shared<const RunHistory>(std::move(accepted));
  }
  pollNow();
  Q_EMIT changed();
}

void RunFollower::pollNow() {
  m_isPaused = false;
  if (m_runHistory) m_runHistory = withFailedSavesReset(*m_runHistory);
  m_pollJob.stop();
  poll();
}

void RunFollower::poll() {
  if (!m_isWatched || m_isPaused || m_path.empty() || m_pollJob.isRunning() ||
      m_readJob.isRunning())
    return;
  m_pollJob.start(
      [path = m_path, member = m_member, known = m_runHistory](const Work&) {
        const absl::StatusOr<PollResult> found = pollRun(path, member, known);
        const absl::Status failure = TakeFailureOfJob();
        return failure.ok() ? found : PollResult{.failure = failure};
      },
      [this](absl::StatusOr<PollResult> found) {
        if (!found.ok()) {
          setRun({});
          Q_EMIT failed(errorText(found.status()));
          return;
        }
        if (const QString problem = errorText(found->failure);
            std::exchange(m_problem, problem) != problem)
          Q_EMIT changed();
        if (!found->failure.ok()) return;
        m_member = found->member;
        if (found->hasChanged) advance(std::move(found->saves));
      });
}

void RunFollower::advance(std::vector<Save> saves) {
  m_readJob.start([known = m_runHistory, saves = std::move(saves), mayRead = m_mayRead](
                      const Work& work) { return readMoreSaves(known, saves, mayRead, work); },
                  [this](const absl::StatusOr<RunHistoryPtr>& runHistory) {
                    m_runHistory = runHistory.value_or(m_runHistory);
                    if (m_mayRead && m_runHistory && m_runHistory->history.waiting > 0) poll();
                    Q_EMIT changed();
                  });
}

}  // namespace ckptscope::ui
