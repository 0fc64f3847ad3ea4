// What happens around a command, each time in a process of its own.

#include <csignal>
#include <iostream>
#include <thread>

#include <sys/resource.h>
#include <unistd.h>

#include "app/cli/command_line.h"
#include "app/cli/interruption.h"
#include "core/base/parallel.h"
#include "core/base/process.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::ExitedWithCode;
using testing::IsEmpty;
using testing::KilledBySignal;

class Surroundings : public testing::Test {
 protected:
  // A forked process would lack the pool's threads.
  Surroundings() {
    SetThreadCount(1);
    fs::create_directory(out);
  }
  ~Surroundings() override { SetThreadCount(0); }

  [[noreturn]] static void Run(const std::vector<std::string>& arguments) {
    PrepareProcess();
    cli::Console console(std::cout, std::cerr, false);
    const cli::Exit exit = cli::RunCommandLine(arguments, console);
    cli::Interruption::DieIfInterrupted();
    _exit(static_cast<int>(exit));
  }

  // Permissions do not hold for root.
  [[noreturn]] void RunAsUser(const std::vector<std::string>& arguments) const {
    constexpr uid_t kNobody = 65534;
    fs::permissions(out.parent_path(), fs::perms::all);
    if (geteuid() == 0 && setuid(kNobody) != 0) std::abort();
    Run(arguments);
  }

  [[noreturn]] static void RunIntoClosedPipe(const std::vector<std::string>& arguments,
                                             void (*on_signal)(int)) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) std::abort();
    close(ends[0]);
    dup2(ends[1], STDOUT_FILENO);
    std::signal(SIGPIPE, on_signal);
    Run(arguments);
  }

  [[noreturn]] void InterruptOnceItWrites(const std::vector<std::string>& arguments) const {
    std::signal(SIGINT, SIG_DFL);
    const std::jthread user([this] {
      while (fs::is_empty(out)) std::this_thread::yield();
      kill(getpid(), SIGINT);
    });
    Run(arguments);
  }

  TempFolder folder;
  fs::path out = folder / "out";
  std::string model = BundleBuilder().AddFloats("w", {2}, {1, 2}).Write(folder / "model");
};

TEST_F(Surroundings, AnUnreadableFileIsNamed) {
  fs::permissions(model + ".data-00000-of-00001", fs::perms::none);
  EXPECT_EXIT(RunAsUser({"stats", model}), ExitedWithCode(1), "model.data-.*Permission denied");
  fs::permissions(model + ".index", fs::perms::none);
  EXPECT_EXIT(RunAsUser({"ls", model}), ExitedWithCode(2), "model.index.*Permission denied");
}

TEST_F(Surroundings, AFolderThatCannotBeListedIsNeverCalledEmpty) {
  BundleBuilder().AddFloats("w", {1}, {1}).Write(out / "m-1");
  fs::permissions(out, static_cast<fs::perms>(0311));
  for (const char* command : {"ls", "history", "state"})
    EXPECT_EXIT(RunAsUser({command, out}), ExitedWithCode(2), "out.*Permission denied");
  fs::permissions(out, fs::perms::all);
}

TEST_F(Surroundings, AShardInAFolderThatCannotBeListedOpensItsWholeSet) {
  const fs::path shards = folder.CopyOf(Fixture("safetensors/sharded"));
  fs::remove(shards / "model-00003-of-00003.safetensors");
  fs::permissions(shards, static_cast<fs::perms>(0311));
  EXPECT_EXIT(RunAsUser({"stats", shards / "model-00001-of-00003.safetensors"}), ExitedWithCode(1),
              "model-00003-of-00003.safetensors is missing");
  fs::permissions(shards, fs::perms::all);
}

TEST_F(Surroundings, ASaveThatCannotBeEnteredStaysInItsRun) {
  const fs::path run = folder.CopyOf(Fixture("safetensors/run"));
  fs::permissions(run / "checkpoint-10", fs::perms::none);
  EXPECT_EXIT(RunAsUser({"ls", run}), ExitedWithCode(2), "checkpoint-10.*Permission denied");
  fs::permissions(run / "checkpoint-10", fs::perms::all);
}

TEST_F(Surroundings, AReadOnlyFolderIsNamed) {
  fs::permissions(out, static_cast<fs::perms>(0555));
  EXPECT_EXIT(RunAsUser({"edit", model, "-o", out / "m"}), ExitedWithCode(2),
              "out/m.*Permission denied");
  EXPECT_EXIT(RunAsUser({"export", model, "-o", out / "m.npz"}), ExitedWithCode(2),
              "out/m.npz.*Permission denied");
  EXPECT_THAT(PathsIn(out), IsEmpty());
}

TEST_F(Surroundings, AClosedPipeEndsItQuietlyOrWithAnError) {
  EXPECT_EXIT(RunIntoClosedPipe({"cat", model, "w"}, SIG_DFL), KilledBySignal(SIGPIPE), "^$");
  EXPECT_EXIT(RunIntoClosedPipe({"cat", model, "w"}, SIG_IGN), ExitedWithCode(2),
              "could not write");
}

TEST_F(Surroundings, CtrlCLeavesNothingBehind) {
  EXPECT_EXIT(InterruptOnceItWrites({"edit", model, "-o", out / "m", "--resize", "w=500000000",
                                     "--fill", "normal:1"}),
              KilledBySignal(SIGINT), "");
  EXPECT_THAT(PathsIn(out), IsEmpty());
}

TEST_F(Surroundings, AReportPastTheLimitOnFileSizeIsAnError) {
  const auto run = [&] {
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    Run({"diff", Fixture("tf1_ctr_run"), Fixture("tf1_ctr_run"), "-o", out / "report.json"});
  };
  EXPECT_EXIT(run(), ExitedWithCode(2), "File too large");
  EXPECT_THAT(TreeOf(out), IsEmpty());
}

// Sanitizers reserve far more address space than the limit.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_F(Surroundings, ThreadsThatTheSystemRefusesEndNothing) {
  const auto run = [&] {
    const rlimit limit{rlim_t{1} << 30, rlim_t{1} << 30};
    setrlimit(RLIMIT_AS, &limit);
    Run({"stats", Fixture("tf1_ctr_run"), "--threads", "1000", "--match", "global_step"});
  };
  EXPECT_EXIT(run(), [](int status) { return WIFEXITED(status); }, "");
}
#endif

}  // namespace
}  // namespace ckptscope::test
