#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include <sys/types.h>

#include "core/base/status.h"

namespace ckptscope {

// Another program, started without a shell. It is ended when this object goes.
class ChildProcess {
 public:
  // `settings` are added to our environment, as "NAME=VALUE". Fails with kNotFound if there is no
  // such program.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(
      std::vector<std::string> words, std::vector<std::string> settings = {});
  ChildProcess(pid_t id, int channel, int complaints)
      : id_(id), channel_(channel), complaints_(complaints) {}
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Both return false once the program has gone. `stop` ends them only when it falls silent, since
  // giving up a sound SSH connection would cost a new login.
  bool Write(std::string_view bytes, const std::stop_token& stop) const;
  bool Read(std::span<char> out, const std::stop_token& stop, bool has_time_limit) const;

  // Reads all of its output, and waits for its end. Fails unless its exit status is at most
  // `highest_status`.
  absl::StatusOr<std::string> Finish(const std::stop_token& stop, int highest_status = 0);

  // The last line of its standard error.
  std::string LastComplaint() const;

 private:
  bool WaitUntilReady(int16_t event, const std::stop_token& stop, bool has_time_limit) const;

  pid_t id_;        // Zero once it has ended.
  int channel_;     // Its standard input and output.
  int complaints_;  // A temporary file, which never makes it wait.
};

absl::StatusOr<std::string> OutputOfProgram(std::vector<std::string> words,
                                            const std::stop_token& stop,
                                            std::vector<std::string> settings = {});

}  // namespace ckptscope
