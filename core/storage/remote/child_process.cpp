#include "core/storage/remote/child_process.h"

#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/storage/remote/retry.h"

namespace ckptscope {
namespace {

std::vector<char*> PointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

absl::Status CannotRun(const std::string& program, int error) {
  return {absl::ErrnoToStatusCode(error),
          fmt::format("cannot run {}: {}", program, std::generic_category().message(error))};
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(
    std::vector<std::string> words, std::vector<std::string> settings) {
  const std::unique_ptr<FILE, int (*)(FILE*)> log(std::tmpfile(), std::fclose);
  std::array<int, 2> ends{};
  if (!log || !OpenSocketPair(ends)) return CannotRun(words.front(), errno);
  auto child =
      std::make_unique<ChildProcess>(0, ends[0], fcntl(fileno(log.get()), F_DUPFD_CLOEXEC, 0));
  const std::vector<std::string> own = settings;
  for (char* const* each = WholeEnvironment(); *each != nullptr; ++each) {
    const auto replaces = [&](const std::string& setting) {
      return std::string_view(*each).starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::none_of(own, replaces)) settings.emplace_back(*each);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, child->complaints_, STDERR_FILENO);
  const int error = posix_spawnp(&child->id_, words.front().c_str(), &actions, nullptr,
                                 PointersTo(words).data(), PointersTo(settings).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error == 0) return child;
  child->id_ = 0;
  return CannotRun(words.front(), error);
}

ChildProcess::~ChildProcess() {
  close(channel_);
  close(complaints_);
  if (id_ == 0) return;
  // Unlike SIGKILL, this lets ssh restore the terminal after it has asked for a password.
  kill(id_, SIGTERM);
  waitpid(id_, nullptr, 0);
}

bool ChildProcess::WaitUntilReady(int16_t event, const std::stop_token& stop,
                                  bool has_time_limit) const {
  constexpr int kMillisecondsOfSilence = 150;
  pollfd watched{.fd = channel_, .events = event};
  if (poll(&watched, 1, kMillisecondsOfSilence) > 0) return true;
  const auto deadline = std::chrono::steady_clock::now() + StallLimit();
  while (!stop.stop_requested() &&
         (!has_time_limit || std::chrono::steady_clock::now() < deadline)) {
    if (poll(&watched, 1, kMillisecondsOfSilence) > 0) return true;
  }
  return false;
}

bool ChildProcess::Write(std::string_view bytes, const std::stop_token& stop) const {
  while (!bytes.empty() && WaitUntilReady(POLLOUT, stop, true)) {
    const ssize_t sent = send(channel_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return bytes.empty();
}

bool ChildProcess::Read(std::span<char> out, const std::stop_token& stop,
                        bool has_time_limit) const {
  while (!out.empty() && WaitUntilReady(POLLIN, stop, has_time_limit)) {
    const ssize_t got = recv(channel_, out.data(), out.size(), MSG_DONTWAIT);
    if (got <= 0) return false;
    out = out.subspan(got);
  }
  return out.empty();
}

absl::StatusOr<std::string> ChildProcess::Finish(const std::stop_token& stop, int highest_status) {
  constexpr size_t kMostOutput = 16 << 20;
  shutdown(channel_, SHUT_WR);
  std::string output;
  for (char byte = 0; output.size() < kMostOutput && Read({&byte, 1}, stop, false);) output += byte;
  if (stop.stop_requested()) return absl::CancelledError("cancelled");
  shutdown(channel_, SHUT_RD);
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  if (WIFEXITED(status) && WEXITSTATUS(status) <= highest_status) return output;
  return absl::UnknownError(LastComplaint());
}

std::string ChildProcess::LastComplaint() const {
  constexpr off_t kMostRead = 1024;
  std::string tail(kMostRead, '\0');
  const off_t start = std::max<off_t>(0, lseek(complaints_, 0, SEEK_END) - kMostRead);
  tail.resize(std::max<ssize_t>(0, pread(complaints_, tail.data(), tail.size(), start)));
  const std::string_view text = Trimmed(tail);
  return std::string(text.substr(text.rfind('\n') + 1));
}

absl::StatusOr<std::string> OutputOfProgram(std::vector<std::string> words,
                                            const std::stop_token& stop,
                                            std::vector<std::string> settings) {
  CKPT_ASSIGN_OR_RETURN(const auto child,
                        ChildProcess::Start(std::move(words), std::move(settings)));
  return child->Finish(stop);
}

}  // namespace ckptscope
