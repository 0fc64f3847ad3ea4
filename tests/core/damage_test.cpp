#include "core/analysis/scan.h"
#include "core/analysis/statistics/statistics.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;

constexpr const char* kLfsPointer =
    "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9000\n";

// Tensors a and b in the first shard, and c in the second.
class Damage : public testing::Test {
 protected:
  Damage() {
    BundleBuilder builder;
    builder.AddFloats("a", {2}, {1, 2}).AddStrings("b", {1}, {"text"});
    builder.Add("c", DType::kInt8, {3}, "abc", 1).Write(prefix);
  }

  std::vector<std::string> Verdicts() const {
    const auto checkpoint = Open(prefix);
    std::vector<std::string> verdicts;
    for (size_t i = 0; i < checkpoint->tensors().size(); ++i) {
      const absl::Status status = ComputeStatistics(*checkpoint, TensorAt(i)).status();
      verdicts.emplace_back(status.ok() ? "ok" : FaultName(FaultOf(status).value()));
    }
    return verdicts;
  }

  TempFolder folder;
  fs::path prefix = folder / "m";
  fs::path first_shard = folder / "m.data-00000-of-00002";
};

TEST_F(Damage, AFlippedBitFailsOnlyItsTensor) {
  FlipBit(first_shard, 5);
  EXPECT_THAT(Verdicts(), ElementsAre("checksum", "ok", "ok"));
  EXPECT_THAT(VerifyTensor(*Open(prefix), {}, {}),
              AllOf(FailsWith("\"a\""), FailsWith(first_shard)));
}

TEST_F(Damage, EveryByteOfAStringIsChecked) {
  const auto size = static_cast<int64_t>(fs::file_size(first_shard));
  for (int64_t offset = 8; offset < size; ++offset) {
    FlipBit(first_shard, offset);
    EXPECT_THAT(Verdicts(), ElementsAre("ok", "checksum", "ok")) << offset;
    FlipBit(first_shard, offset);
  }
}

TEST_F(Damage, AShortFileKeepsWhatItHolds) {
  fs::resize_file(first_shard, 10);
  EXPECT_THAT(Verdicts(), ElementsAre("ok", "truncated", "ok"));
  EXPECT_THAT(Open(prefix)->problems(), ElementsAre(FailsWith("it has 10 of 17 bytes")));
}

TEST_F(Damage, AMissingShardIsNamedOnce) {
  fs::remove(first_shard);
  EXPECT_THAT(Verdicts(), ElementsAre("missing_shard", "missing_shard", "ok"));
  EXPECT_THAT(Open(prefix)->problems(), ElementsAre(FailsWith(first_shard)));
}

TEST_F(Damage, AnLfsPointerIsNamedAsSuch) {
  WriteBytes(first_shard, kLfsPointer);
  EXPECT_THAT(Verdicts(), ElementsAre("lfs_pointer", "lfs_pointer", "ok"));
  WriteBytes(folder / "m.index", kLfsPointer);
  EXPECT_THAT(TryOpen(folder.path()).status(), AllOf(FailsWith("Git LFS"), FailsWith("m.index")));
}

TEST_F(Damage, ACutIndexIsRefusedByName) {
  for (const int size : {60, 0}) {
    fs::resize_file(folder / "m.index", size);
    EXPECT_THAT(TryOpen(folder.path()).status(), FailsWith("m.index"));
  }
}

TEST_F(Damage, ABadIndexBlockLosesOnlyItsTensors) {
  BundleBuilder builder;
  builder.block_size = 256;
  for (int i = 100; i < 200; ++i) builder.AddFloats(std::to_string(i), {}, {1});
  // In the middle, and in the block with the header.
  for (const int offset : {1000, 20}) {
    builder.Write(folder / "many");
    FlipBit(folder / "many.index", offset);
    const auto checkpoint = Open(folder / "many");
    EXPECT_FALSE(checkpoint->is_listing_complete());
    EXPECT_THAT(checkpoint->tensors().size(), AllOf(testing::Gt(80), testing::Lt(100)));
    EXPECT_THAT(ValuesOf(*checkpoint, "199"), ElementsAre("1"));
  }
}

TEST_F(Damage, ImpossibleEntriesAreListedButNotRead) {
  BundleBuilder builder;
  builder.Add("huge", DType::kFloat32, {int64_t{1} << 40}, "1234")
      .Add("negative", DType::kInt8, {-1}, "");
  builder.Add("overflowing", DType::kInt8, {INT64_MAX, 4}, "")
      .Add("strings", DType::kString, {int64_t{1} << 40}, "abcd");
  builder.AddSlice("twice", {4}, {{0, 3}}, {1, 2, 3}).AddSlice("twice", {4}, {{2, 2}}, {3, 4});
  builder.AddSlice("wide", {4}, {{2, 3}}, {1, 2, 3}).AddFloats("z", {}, {1}).Write(prefix);
  const std::string bad = "damaged_index";
  EXPECT_THAT(Verdicts(), ElementsAre(bad, bad, bad, bad, bad, bad, "ok"));
}

TEST_F(Damage, AMissingV1ShardLeavesTheOthers) {
  const fs::path run = folder.CopyOf(Fixture("v1_partitioned"));
  fs::remove(run / "model.ckpt-40-00001-of-00004");
  const auto checkpoint = Open(run);
  EXPECT_FALSE(checkpoint->is_listing_complete());
  EXPECT_THAT(checkpoint->problems(), ElementsAre(FailsWith("00001-of-00004 is missing")));
  EXPECT_THAT(ValuesOf(*checkpoint, "global_step"), ElementsAre("40"));
}

// The list of a V1 file is read even if its block fails, so any bytes reach the parsers.
TEST_F(Damage, NoFlippedBitInAV1FileGoesUnnoticed) {
  const fs::path file = folder.CopyOf(Fixture("v1_single")) / "model.ckpt-40";
  for (int64_t offset = 0; offset < 15'000; offset += offset < 1500 ? 3 : 401) {
    FlipBit(file, offset);
    if (const auto checkpoint = TryOpen(file); checkpoint.ok()) {
      EXPECT_FALSE((*checkpoint)->problems().empty()) << offset;
      for (size_t i = 0; i < (*checkpoint)->tensors().size(); ++i)
        ComputeStatistics(**checkpoint, TensorAt(i)).IgnoreError();
    }
    FlipBit(file, offset);
  }
}

}  // namespace
}  // namespace ckptscope::test
