// Files at and past the limits of docs/limits.md, under a cap on memory and time.

#include <fstream>

#include <leveldb/env.h>
#include <leveldb/table_builder.h>
#include <object_graph.pb.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/parallel.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/ckpt.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

// Of the processor, so that a busy machine does not count.
constexpr rlim_t kSeconds = 60;

class Limits : public testing::Test {
 protected:
  // A forked process would lack the pool's threads.
  Limits() { SetThreadCount(1); }
  ~Limits() override { SetThreadCount(0); }

  [[noreturn]] static void RunCapped(const std::vector<std::string>& arguments) {
    // Above what is mapped already, which under a sanitizer is terabytes.
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit memory{(pages * getpagesize()) + (rlim_t{1} << 30), RLIM_INFINITY};
    const rlimit time{kSeconds, kSeconds};
    setrlimit(RLIMIT_AS, &memory);
    setrlimit(RLIMIT_CPU, &time);
    // Too little for a call for each of 10,000 scopes.
    const rlimit stack{512 << 10, RLIM_INFINITY};
    setrlimit(RLIMIT_STACK, &stack);
    const Result result = Ckpt(arguments);
    std::fputs(result.err.c_str(), stderr);
    _exit(result.status);
  }

  static void ExpectExit(const std::vector<std::string>& arguments, int status,
                         const std::string& complaint = "") {
    EXPECT_EXIT(RunCapped(arguments), testing::ExitedWithCode(status), complaint)
        << arguments.front();
  }

  // It takes no room on disk.
  fs::path Hole(const std::string& name, uintmax_t size) const {
    WriteBytes(folder / name, "");
    fs::resize_file(folder / name, size);
    return folder / name;
  }

  // An index in which each key is stored as a byte or two on top of the last.
  fs::path IndexOfKeys(const std::string& stem, int count) const {
    leveldb::WritableFile* opened = nullptr;
    leveldb::Env::Default()->NewWritableFile(folder / "keys.index", &opened);
    const std::unique_ptr<leveldb::WritableFile> file(opened);
    leveldb::Options options;
    options.block_restart_interval = count + 1;
    options.block_size = 64 << 20;
    leveldb::TableBuilder table(options, file.get());
    table.Add("", "\x08\x01");
    for (int i = 0; i < count; ++i)
      table.Add(stem + std::to_string(10'000'000 + i), std::string("\x08\x07\x12\x00\x28\x01", 6));
    table.Finish();
    return folder / "keys";
  }

  TempFolder folder;
  std::string small = BundleBuilder().AddFloats("w", {2, 2}, {1, 2, 3, 4}).Write(folder / "small");
};

TEST_F(Limits, FilesThatAreTooLargeAreRefusedUnread) {
  Hole("huge.data-00000-of-00001", 1);
  ExpectExit({"ls", Hole("huge.index", 3ULL << 30)}, 2, "huge.index.*limit");
  ExpectExit({"ls", Hole("alone.meta", 3ULL << 30)}, 2, "alone.meta.*limit");
  ExpectExit({"edit", small, "--dry-run", "--recipe", Hole("r.json", 17 << 20)}, 2,
             "r.json.*limit");
  ExpectExit({"warm-start", "explain", "--plan", Hole("p.json", 65 << 20)}, 2, "p.json.*limit");
  const fs::path labels = Hole("words.txt", 3ULL << 30);
  ExpectExit({"drift", small, small, "w", "--vocab-a", labels, "--vocab-b", labels}, 2,
             "words.txt.*limit");
}

TEST_F(Limits, LabelsAndRowsHaveLimitsToo) {
  ExpectExit({"rows", small, "w", "--labels", Hole("words.tsv", int64_t{2} << 30)}, 2,
             "words.tsv.*limit");
  const fs::path wide = BundleBuilder()
                            .AddFloats("w", {1, (1 << 20) + 1}, std::vector<float>((1 << 20) + 1))
                            .Write(folder / "wide");
  ExpectExit({"rows", wide, "w"}, 2, "at most 1,048,576");
}

TEST_F(Limits, RunningOutOfMemoryIsAnError) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer's allocator ends the process instead of throwing";
#endif
  Hole("large.data-00000-of-00001", 1);
  ExpectExit({"ls", Hole("large.index", 1 << 30)}, 2, "not enough memory");
}

TEST_F(Limits, ASmallIndexCannotStandForEndlessNamesOrTensors) {
  ExpectExit({"ls", IndexOfKeys(std::string(500'000, 'n'), 5000)}, 2, "names take more than");
  ExpectExit({"ls", IndexOfKeys("", 2'000'001)}, 2, "more than 2,000,000 tensors");
}

TEST_F(Limits, ANameOrARankPastItsLimitIsDamage) {
  const auto with = [&](const std::string& key, const Shape& shape) {
    return BundleBuilder().AddFloats("a", {}, {1}).AddFloats(key, shape, {1}).Write(folder / "odd");
  };
  ExpectExit({"stats", with("b", Shape(254, 1))}, 0);
  ExpectExit({"stats", with("b", Shape(255, 1))}, 1, "impossible shape");
  ExpectExit({"ls", with(std::string((1 << 20) + 1, 'b'), {})}, 1, "damaged");
}

TEST_F(Limits, APatternThatRunsAwayIsStopped) {
  const fs::path model =
      BundleBuilder().AddFloats(std::string(60, 'a') + "!", {}, {1}).Write(folder / "m");
  ExpectExit({"ls", model, "--match", "^(a|aa)+$"}, 2, "pattern");
}

TEST_F(Limits, TenThousandScopesAndACycleOfObjectsNeedNoRecursion) {
  constexpr int kDepth = 10'000;
  wire::ObjectGraph objects;
  std::string path;
  for (int depth = 0; depth < kDepth; ++depth) {
    auto& object = *objects.add_objects();
    for (const auto& [name, child] : {std::pair("encoder_1", depth + 1), {"back", 0}}) {
      auto& edge = *object.add_children();
      edge.set_name(name);
      edge.set_object(child);
    }
    path += "encoder_1/";
  }
  auto& value = *objects.add_objects()->add_values();
  value.set_kind("VARIABLE_VALUE");
  value.set_key(path + ".ATTRIBUTES/VARIABLE_VALUE");
  const std::string deep =
      BundleBuilder()
          .AddFloats(value.key(), {1}, {1})
          .AddStrings(std::string(kObjectGraphKey), {}, {objects.SerializeAsString()})
          .Write(folder / "deep");
  ExpectExit({"check", deep}, 0);
  ExpectExit({"diff", deep, deep}, 0);
  ExpectExit(
      {"warm-start", "export", "--source", deep, "--as", "checkpoint", "-o", folder / "warm"}, 0);
  ExpectExit({"edit", deep, "-o", folder / "out", "--rename", "encoder_1=t", "--import", deep}, 0);
}

TEST_F(Limits, APickleMayNotBeTooDeepOrTooLarge) {
  const std::string legacy = ReadBytes(Fixture("pytorch/legacy.ckpt"));
  // The fourth pickle of a legacy file is the object.
  const std::string start = legacy.substr(0, legacy.find("\x80\x02}", legacy.find("type_sizes")));
  const std::string no_storages = "\x80\x02].";
  WriteBytes(folder / "deep.pt", start + "\x80\x02" + std::string(100'000, ']') +
                                     std::string(99'999, 'a') + '.' + no_storages);
  ExpectExit({"ls", folder / "deep.pt"}, 2, "100 levels deep");
  WriteBytes(folder / "many.pt",
             start + "\x80\x02" + std::string(4'000'000, ']') + '.' + no_storages);
  ExpectExit({"ls", folder / "many.pt"}, 2, "3,000,000 objects");
}

TEST_F(Limits, AGgufHeaderMayNotClaimTooMuch) {
  const std::string start("GGUF\3\0\0\0", 8);
  WriteBytes(folder / "count.gguf", start + std::string(16, '\x7F'));
  ExpectExit({"ls", folder / "count.gguf"}, 2, "1,000,000 items");
  WriteBytes(folder / "key.gguf", start + BytesOf(std::vector<int64_t>{0, 1, int64_t{2} << 30}));
  fs::resize_file(folder / "key.gguf", uintmax_t{4} << 30);
  ExpectExit({"ls", folder / "key.gguf"}, 2, "above the limit");
}

TEST_F(Limits, AHugeDatasetThatWasNeverWrittenIsNotScanned) {
  ExpectExit({"stats", Fixture("keras/awkward.h5")}, 1);
}

}  // namespace
}  // namespace ckptscope::test
