// A save that fails, is cancelled or is killed at each call that it makes to the disk.

#include <csignal>

#include <sys/wait.h>
#include <unistd.h>

#include "core/analysis/scan.h"
#include "core/base/parallel.h"
#include "core/edit/save_revision.h"
#include "core/formats/tensorflow/meaning/describe.h"
#include "core/output/export.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/edits.h"

namespace {

// Called before each call. If it gives an error number, the call fails with that.
std::function<int()> before_call;

bool Fails() {
  const int error = before_call ? before_call() : 0;
  if (error != 0) errno = error;
  return error != 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {
ssize_t __real_write(int descriptor, const void* bytes, size_t size);
int __real_fsync(int descriptor);
int __real_rename(const char* from, const char* to);

ssize_t __wrap_write(int descriptor, const void* bytes, size_t size) {
  return Fails() ? -1 : __real_write(descriptor, bytes, size);
}
int __wrap_fsync(int descriptor) { return Fails() ? -1 : __real_fsync(descriptor); }
int __wrap_rename(const char* from, const char* to) {
  return Fails() ? -1 : __real_rename(from, to);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ckptscope::test {
namespace {

struct Scene {
  const char* fixture;
  const char* key;
  bool replaces;
  const char* name;
  const char* output = "out";
  int64_t shard_bytes = 0;
  const char* index = nullptr;  // The file that stands for the output, if that has another name.

  friend void PrintTo(const Scene& scene, std::ostream* out) { *out << scene.fixture; }
};

// NOLINTNEXTLINE(misc-multiple-inheritance): it is how GoogleTest gives a fixture parameters.
class SaveFaults : public testing::Test, public testing::WithParamInterface<Scene> {
 protected:
  // A forked process would lack the pool's threads.
  SaveFaults() { SetThreadCount(1); }
  ~SaveFaults() override { SetThreadCount(0); }

  static bool IsTensorFlow() { return std::string_view(GetParam().fixture).starts_with("tf"); }

  Revision SetTo(const char* value) const {
    return Edited(input, {{Step::Action::kSet, {GetParam().key}, value}});
  }

  Destination To() const {
    return {.path = output, .may_replace = true, .shard_bytes = GetParam().shard_bytes};
  }

  void Reset() const {
    fs::remove_all(folder / "new");
    if (GetParam().replaces) Must(SaveRevision(SetTo("1"), To()));
  }

  // Saves, doing `act` before call number `moment`. None if it made fewer calls.
  std::optional<absl::Status> SaveWith(int moment, const std::function<int()>& act,
                                       const Work& work = {}) const {
    const Revision revision = SetTo("2");
    int calls = 0;
    before_call = [&] { return calls++ == moment ? act() : 0; };
    const absl::Status status = SaveRevision(revision, To(), work).status();
    before_call = nullptr;
    return calls > moment ? std::optional(status) : std::nullopt;
  }

  // "absent", or the value that a whole output holds.
  std::string Output() const {
    const fs::path whole =
        GetParam().index != nullptr ? output.parent_path() / GetParam().index : output;
    if (!fs::exists(whole) && !fs::exists(output.string() + ".index")) return "absent";
    const auto saved = OpenModel(whole);
    EXPECT_TRUE(!IsTensorFlow() || GraphOf(*saved).has_value());
    EXPECT_EQ(saved->stored().VerifyFile({}), absl::OkStatus());
    for (size_t i = 0; i < saved->stored().tensors().size(); ++i)
      EXPECT_EQ(VerifyTensor(saved->stored(), TensorAt(i), {}), absl::OkStatus());
    return ValuesOf(saved->stored(), GetParam().key).front();
  }

  // Returns how many of the saves failed.
  int ExpectAllOrNothing(const std::function<std::optional<absl::Status>(int moment)>& save) const {
    int failures = 0;
    for (int moment = 0;; ++moment) {
      Reset();
      const auto before = TreeOf(folder.path());
      const std::optional<absl::Status> status = save(moment);
      if (!status) return failures;
      failures += status->ok() ? 0 : 1;
      EXPECT_TRUE(status->ok() ? Output() == "2" : TreeOf(folder.path()) == before)
          << moment << ": " << *status;
    }
  }

  TempFolder folder;
  fs::path fixture = Fixture(GetParam().fixture);
  fs::path home = folder.CopyOf(fs::is_directory(fixture) ? fixture : fixture.parent_path());
  fs::path input = fs::is_directory(fixture) ? home : home / fixture.filename();
  fs::path output = folder / "new" / GetParam().output;
};

TEST_P(SaveFaults, AFullDiskChangesNothing) {
  EXPECT_GE(ExpectAllOrNothing([&](int moment) {
              auto status = SaveWith(moment, [] { return ENOSPC; });
              if (status && !status->ok()) {
                EXPECT_THAT(*status, FailsWith("No space left on device"));
              }
              return status;
            }),
            IsTensorFlow() ? 9 : 3);
}

TEST_P(SaveFaults, ACancelChangesNothing) {
  EXPECT_GE(ExpectAllOrNothing([&](int moment) {
              std::stop_source stop;
              return SaveWith(moment,
                              [&] {
                                stop.request_stop();
                                return 0;
                              },
                              {stop.get_token()});
            }),
            IsTensorFlow() ? 3 : 1);
}

TEST_P(SaveFaults, AKillLeavesTheOutputWholeOrAbsent) {
  const auto inputs = TreeOf(home);
  std::string seen;
  for (int moment = 0, status = 1; status != 0; ++moment) {
    Reset();
    const pid_t child = fork();
    if (child == 0) {
      SaveWith(moment, [] { return std::raise(SIGKILL); });
      _exit(0);
    }
    ASSERT_EQ(waitpid(child, &status, 0), child);
    if (const std::string found = Output(); !seen.ends_with(found)) seen += " " + found;
    ASSERT_EQ(TreeOf(home), inputs);
  }
  EXPECT_EQ(seen, GetParam().replaces ? " 1 absent 2" : " absent 2");
}

std::vector<Scene> AllScenes() {
  constexpr const char* kOfKeras = "layers/dense/vars/1";
  std::vector<Scene> scenes;
  for (const bool replaces : {false, true}) {
    scenes.insert(
        scenes.end(),
        {{"tf1_ctr_run", "global_step", replaces, "bundle"},
         {"tf219_lstm_export", "variables/0/.ATTRIBUTES/VARIABLE_VALUE", replaces, "saved_model"},
         {"pytorch/epoch_1.pt", "model/head.bias", replaces, "pytorch", "out.pt"},
         {"safetensors/sharded", "model.norm.weight", replaces, "model_folder"},
         {"safetensors/sharded", "model.norm.weight", replaces, "safetensors", "out.safetensors"},
         {"safetensors/sharded", "model.norm.weight", replaces, "shards", "out.safetensors", 3000,
          "out.safetensors.index.json"},
         {"keras/model.keras", kOfKeras, replaces, "keras", "out.keras"},
         {"keras/model.keras", kOfKeras, replaces, "keras_shards", "out.weights.json", 400},
         {"keras/legacy.h5", "model_weights/zeta/zeta/bias", replaces, "keras_legacy", "out.h5"}});
  }
  return scenes;
}

INSTANTIATE_TEST_SUITE_P(Outputs, SaveFaults, testing::ValuesIn(AllScenes()),
                         [](const auto& scene) {
                           return scene.param.name +
                                  std::string(scene.param.replaces ? "_replacing" : "");
                         });

// Its time is put back, so that only the checksum can tell.
TEST(ExportFaults, BytesThatChangeWhileTheyAreWrittenRefuseIt) {
  SetThreadCount(1);  // Others would have read to the end before the first write.
  for (const char* name : {"out.npy", "out.npz", "out.safetensors", "out.csv"}) {
    const TempFolder folder;
    const auto model = OpenModel(BundleBuilder()
                                     .AddFloats("w", {1000, 300}, std::vector<float>(300'000, 1))
                                     .Write(folder / "in"));
    const fs::path data = folder / "in.data-00000-of-00001";
    before_call = [&, has_flipped = false]() mutable {
      if (std::exchange(has_flipped, true)) return 0;
      const auto time = fs::last_write_time(data);
      FlipBit(data, 1'199'990);
      fs::last_write_time(data, time);
      return 0;
    };
    const absl::Status status =
        Export(*model, {.tensors = {TensorAt(0)}, .path = folder / name}).status();
    before_call = nullptr;
    EXPECT_THAT(status, FailsWith("checksum")) << name;
    EXPECT_EQ(TreeOf(folder.path()).size(), 2) << name;
  }
  SetThreadCount(0);
}

TEST(ExportFaults, AnArchiveIsWrittenLikeAnyOtherFile) {
  const TempFolder folder;
  const auto model = OpenModel(Fixture("tf1_ctr_run"));
  std::vector<std::string> suffixes;
  before_call = [&] {
    for (const fs::path& file : PathsIn(folder.path())) suffixes.push_back(file.extension());
    return ENOSPC;
  };
  const absl::Status status =
      Export(*model, {.tensors = {TensorAt(0)}, .path = folder / "out.npz"}).status();
  before_call = nullptr;
  EXPECT_THAT(status, FailsWith("No space left"));
  EXPECT_THAT(suffixes, testing::ElementsAre(".partial"));
  EXPECT_THAT(TreeOf(folder.path()), testing::IsEmpty());
}

}  // namespace
}  // namespace ckptscope::test
