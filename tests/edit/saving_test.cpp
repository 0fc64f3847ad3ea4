#include <csignal>

#include <sys/resource.h>

#include "core/analysis/scan.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"
#include "core/formats/tensorflow/files/state_file.h"
#include "core/formats/tensorflow/saving/save_bundle.h"
#include "core/tensor/elements.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Saving : public testing::Test {
 protected:
  absl::Status Save(const Checkpoint& checkpoint, const Work& work = {}) const {
    return SaveBundle(checkpoint, request, {}, work).status();
  }

  auto Disk() const { return TreeOf(folder.path()); }

  fs::path Small(const std::string& name, float value) const {
    return BundleBuilder().AddFloats("w", {2}, {value, value}).Write(folder / name);
  }

  TempFolder folder;
  SaveRequest request{{.path = folder / "new/run/model.ckpt-0"}};
};

// NOLINTNEXTLINE(misc-multiple-inheritance): it is how GoogleTest gives a fixture parameters.
class SavedCopy : public Saving, public testing::WithParamInterface<const char*> {};

// The checksums that TensorFlow computed vouch for our encodings.
TEST_P(SavedCopy, HasTheSlicesAndChecksumsOfTheOriginal) {
  const auto original = Open(Fixture(GetParam()));
  ASSERT_EQ(Save(*original), absl::OkStatus());
  const auto copy = Open(request.path);
  ASSERT_EQ(copy->tensors().size(), original->tensors().size());
  for (size_t i = 0; i < copy->tensors().size(); ++i) {
    const TensorInfo& was = original->tensors()[i];
    const TensorInfo& is = copy->tensors()[i];
    EXPECT_EQ(std::tie(is.key, is.dtype, is.shape, is.slices),
              std::tie(was.key, was.dtype, was.shape, was.slices));
    EXPECT_EQ(VerifyTensor(*copy, TensorAt(i), {}), absl::OkStatus());
    for (size_t slice = 0; slice < is.slices.size(); ++slice) {
      if (const auto crc = original->StoredChecksum({TensorAt(i), slice})) {
        EXPECT_EQ(copy->StoredChecksum({TensorAt(i), slice}), crc) << is.key;
      } else {
        EXPECT_EQ(ValuesOf(*copy, is.key), ValuesOf(*original, is.key));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Fixtures, SavedCopy,
                         testing::Values("tf219_dtypes", "tf215_iterator", "tf219_max_shard",
                                         "tf219_max_shard_strings", "tf1_partial_slots",
                                         "tf219_odd_names", "v1_partitioned", "v1_single"));

TEST_F(Saving, KeepsFieldsThatItDoesNotKnow) {
  const std::string is_hash_table = "\xA0\x06\x01";
  BundleBuilder builder;
  builder.AddFloats("w", {1}, {1}).AppendToEntry("w", is_hash_table).Write(folder / "in");
  ASSERT_EQ(Save(*Assemble({{"renamed", {Open(folder / "in")}}})), absl::OkStatus());
  EXPECT_THAT(ReadBytes(request.path.string() + ".index"), testing::HasSubstr(is_hash_table));
}

TEST_F(Saving, TurnsBigEndianAround) {
  BundleBuilder builder;
  builder.big_endian = true;
  builder.Add("n", DType::kInt16, {1}, "\x01\x02")
      .AddStrings("s", {1}, {"text"})
      .Write(folder / "in");
  ASSERT_EQ(Save(*Open(folder / "in")), absl::OkStatus());
  const auto copy = Open(request.path);
  EXPECT_THAT(ValuesOf(*copy, "n"), ElementsAre("258"));
  EXPECT_THAT(ValuesOf(*copy, "s"), ElementsAre("text"));
  EXPECT_EQ(VerifyTensor(*copy, IdOf(*copy, "n"), {}), absl::OkStatus());
}

TEST_F(Saving, NeverGivesDamageAFreshChecksum) {
  FlipBit(Small("in", 1).string() + ".data-00000-of-00001", 1);
  const auto before = Disk();
  const TensorHandle damaged{Open(folder / "in")};
  for (const TensorHandle& tensor : {damaged, Cast(damaged, DType::kFloat64),
                                     Cast(Cast(damaged, DType::kFloat64), DType::kFloat16)})
    EXPECT_THAT(Save(*Assemble({{"w", tensor}})), FailsWith("fails its checksum"));
  EXPECT_EQ(Disk(), before);
}

TEST_F(Saving, LeavesNothingWhenCancelledOrOutOfRoom) {
  const auto large = Assemble({{"w", Constant(LayoutOf(DType::kFloat32, {1 << 20}), 1)}});
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(Save(*large, {stop.get_token()})));
  EXPECT_THAT(Disk(), IsEmpty());

  request = {{.path = Small("old", 1), .may_replace = true}};
  const auto before = Disk();
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{1 << 20, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const absl::Status status = Save(*large);
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(status, FailsWith("old.data-00000-of-00001: File too large"));
  EXPECT_EQ(Disk(), before);
}

TEST_F(Saving, RefusesAnInputByAnySpelling) {
  const auto input = OpenModel(Small("in", 1));
  fs::create_directory_symlink(folder.path(), folder / "link");
  fs::create_hard_link(folder / "in.index", folder / "twin.index");
  const auto before = Disk();
  for (const char* spelling : {"in", "in.index", "link/in", "absent/../in", "twin"}) {
    request = {{.path = folder / spelling, .may_replace = true}, InputFiles(input->save())};
    EXPECT_THAT(Save(input->stored()), FailsWith("one of the inputs")) << spelling;
  }
  EXPECT_EQ(Disk(), before);
}

TEST_F(Saving, ReplacesAWholeCheckpointOnlyWhenAllowed) {
  request.path = BundleBuilder().Add("old", DType::kInt8, {1}, "a", 1).Write(folder / "out");
  WriteBytes(folder / "out.meta", "of another model");
  const auto input = Open(Small("in", 7));
  EXPECT_TRUE(absl::IsAlreadyExists(Save(*input)));
  request.may_replace = true;
  ASSERT_EQ(Save(*input), absl::OkStatus());
  EXPECT_THAT(ValuesOf(*Open(request.path), "w"), ElementsAre("7", "7"));
  EXPECT_THAT(
      PathsIn(folder.path()),
      ElementsAre(folder / "checkpoint", folder / "in.data-00000-of-00001", folder / "in.index",
                  folder / "out.data-00000-of-00001", folder / "out.index"));
}

TEST_F(Saving, ReplacesNothingButACheckpoint) {
  const auto input = Open(Small("in", 7));
  Small("other", 1);
  WriteBytes(folder / "notes.txt", "mine");
  const auto before = Disk();
  for (const char* name : {"notes.txt", "other.data"}) {
    request = {{.path = folder / name, .may_replace = true}};
    EXPECT_THAT(Save(*input), FailsWith("is in the way"));
  }
  EXPECT_EQ(Disk(), before);
}

TEST_F(Saving, WritesAStateFileOnlyWhereThereIsNone) {
  const auto input = Open(Small("in", 1));
  request.path = folder / "run/mod\u00e8le \"a\"";
  EXPECT_FALSE(Must(SaveBundle(*input, request, {}, {})).is_beside_other_state);
  request.path = folder / "run/later";
  EXPECT_TRUE(Must(SaveBundle(*input, request, {}, {})).is_beside_other_state);
  EXPECT_EQ(Must(ReadStateFile(folder / "run/checkpoint")).latest_names.front(),
            "mod\u00e8le \"a\"");
}

std::vector<std::string> ValuesIn(const TensorHandle& tensor) {
  return ValuesOf(*Assemble({{"t", tensor}}), "t");
}

TEST(Computed, MovesOverlaysAndReslices) {
  const TensorHandle values = FromValues(DType::kInt32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const auto moves = std::make_shared<const Moves>(Moves{{0, 1, 1}, {2, 0, 1}});
  const TensorHandle nines = Constant(LayoutOf(DType::kInt32, {3, 3}), 9);
  EXPECT_THAT(ValuesIn(Rearranged(nines, values, 0, moves)),
              ElementsAre("4", "5", "6", "9", "9", "9", "1", "2", "3"));
  TensorInfo by_columns = LayoutOf(DType::kInt32, {2, 3});
  by_columns.slices = {Box{{0, 2}, {2, 1}}, Box{{0, 2}, {0, 2}}};
  EXPECT_THAT(ValuesIn(Rearranged(Constant(by_columns, 0), values, 1, moves)),
              ElementsAre("2", "0", "1", "5", "0", "4"));
  EXPECT_THAT(ValuesIn(Overlaid(nines, values, {Box{{0, 2}, {1, 1}}})),
              ElementsAre("9", "2", "9", "9", "5", "9", "9", "9", "9"));
  EXPECT_EQ(ValuesIn(Resliced(values, by_columns)), ValuesIn(values));
  by_columns.dtype = DType::kFloat32;
  EXPECT_EQ(ValuesIn(RandomNormal(by_columns, 1, 7)),
            ValuesIn(RandomNormal(LayoutOf(DType::kFloat32, {2, 3}), 1, 7)));
}

TEST(Computed, RefusesToCastWhatDoesNotFit) {
  EXPECT_THAT(ValuesIn(Cast(FromValues(DType::kFloat32, {2}, {65519, INFINITY}), DType::kFloat16)),
              ElementsAre("65504", "Inf"));
  EXPECT_THROW(ValuesIn(Cast(FromValues(DType::kFloat32, {1}, {65520}), DType::kFloat16)),
               std::runtime_error);
  EXPECT_THROW(ValuesIn(Cast(FromValues(DType::kInt32, {1}, {128}), DType::kInt8)),
               std::runtime_error);
}

TEST(SmallFloats, RoundToTheNearestAndTiesToEven) {
  for (const DType dtype :
       {DType::kFloat16, DType::kBFloat16, DType::kFloat8E5M2, DType::kFloat8E4M3Fn,
        DType::kFloat8E4M3Fnuz, DType::kFloat8E4M3B11Fnuz, DType::kFloat8E5M2Fnuz}) {
    const auto value_of = [&](uint32_t code) {
      return ToDouble(dtype, reinterpret_cast<const std::byte*>(&code));
    };
    const auto code_of = [&](double value) {
      uint32_t code = 0;
      FromDoubles(dtype, {&value, 1}, std::as_writable_bytes(std::span(&code, 1)));
      return code;
    };
    for (uint32_t code = 0; std::isfinite(value_of(code + 1)); ++code) {
      const double middle = (value_of(code) + value_of(code + 1)) / 2;
      ASSERT_EQ(code_of(value_of(code)), code) << DTypeName(dtype);
      ASSERT_EQ(code_of(middle), code + (code % 2));
      ASSERT_EQ(value_of(code_of(-std::nextafter(middle, INFINITY))), -value_of(code + 1));
    }
    EXPECT_TRUE(std::isnan(value_of(code_of(NAN))));
    EXPECT_FALSE(std::isfinite(value_of(code_of(1e300))));
  }
}

}  // namespace
}  // namespace ckptscope::test
