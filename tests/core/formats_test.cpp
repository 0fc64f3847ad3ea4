#include <numeric>

#include "core/analysis/scan.h"
#include "core/analysis/statistics/statistics.h"
#include "core/model/locate.h"
#include "core/tensor/region.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;

TEST(Bundle, ReadsEveryDType) {
  const auto c = Open(Fixture("tf219_dtypes"));
  EXPECT_THAT(ValuesOf(*c, "int/int8"), ElementsAre("-128", "0", "1", "42", "126", "127"));
  EXPECT_EQ(ValuesOf(*c, "quantized/qint16"), ValuesOf(*c, "int/int16"));
  EXPECT_EQ(ValuesOf(*c, "int/uint64").back(), "18446744073709551615");
  EXPECT_EQ(ValuesOf(*c, "int/beyond_2_53")[2], "-9007199254740993");
  EXPECT_EQ(ValuesOf(*c, "int/int4").front(), "-8");
  EXPECT_EQ(ValuesOf(*c, "int/uint4").back(), "15");
  EXPECT_THAT(ValuesOf(*c, "special/float16"),
              ElementsAre("NaN", "Inf", "-Inf", "0", "-0", "5.9604645e-08", "6.1035156e-05",
                          "65504", "-65504", "1"));
  EXPECT_EQ(ValuesOf(*c, "special/bfloat16")[7], "3.3895314e+38");
  EXPECT_THAT(ValuesOf(*c, "complex/complex64"),
              ElementsAre("1+2j", "-0-3.5j", "NaN+1j", "0+Infj"));
  EXPECT_THAT(ValuesOf(*c, "scalar/bool"), ElementsAre("true"));
  EXPECT_THAT(ValuesOf(*c, "string/items"),
              ElementsAre("", "plain", "权重 é", R"(\x00\xff\xfe\x00)", R"(line\nbreak)",
                          std::string(300, 'y')));
}

TEST(Bundle, DecodesEachKindOfFloat8) {
  const auto c = Open(Fixture("tf219_dtypes"));
  const auto summary = [&](const std::string& kind) {
    const Statistics all = Must(ComputeStatistics(*c, IdOf(*c, "float8/" + kind)));
    return std::tuple(all.figures->max, all.nan, all.inf);
  };
  EXPECT_EQ(summary("e5m2"), std::tuple(57344, 6, 2));
  EXPECT_EQ(summary("e4m3fn"), std::tuple(448, 2, 0));
  EXPECT_EQ(summary("e4m3fnuz"), std::tuple(240, 1, 0));
  EXPECT_EQ(summary("e4m3b11fnuz"), std::tuple(30, 1, 0));
  EXPECT_EQ(summary("e5m2fnuz"), std::tuple(57344, 1, 0));
}

TEST(Bundle, JoinsSlicedStrings) {
  const auto words =
      ValuesOf(*Open(Fixture("tf219_max_shard_strings")), "words/.ATTRIBUTES/VARIABLE_VALUE");
  ASSERT_EQ(words.size(), 90);
  for (size_t i = 0; i < words.size(); ++i)
    EXPECT_EQ(words[i], "word " + std::to_string(1000 + i).substr(1));
}

TEST(Bundle, PlacesRaggedSlicesAndLeavesGaps) {
  const TempFolder folder;
  BundleBuilder builder;
  builder.AddSlice("w", {3, 3}, {{0, 2}, {1, 2}}, {1, 2, 4, 5}, 1)
      .AddSlice("w", {3, 3}, {{1, 2}, {0, 1}}, {3, 6});
  const auto checkpoint = Open(builder.Write(folder / "m"));
  EXPECT_THAT(ValuesOf(*checkpoint, "w"), ElementsAre("-", "1", "2", "3", "4", "5", "6", "-", "-"));
  EXPECT_EQ(Must(ComputeStatistics(*checkpoint, {})).count, 6);
  EXPECT_TRUE(checkpoint->problems().empty());
}

TEST(Bundle, ReadsASnappyIndexOfManyBlocks) {
  const TempFolder folder;
  BundleBuilder builder;
  for (int i = 0; i < 500; ++i)
    builder.AddFloats(std::to_string(i) + std::string(60, 'x'), {}, {static_cast<float>(i)});
  builder.block_size = 2048;
  builder.Write(folder / "plain");
  builder.snappy = true;
  const auto checkpoint = Open(builder.Write(folder / "packed"));
  ASSERT_LT(fs::file_size(folder / "packed.index"), fs::file_size(folder / "plain.index") / 2);
  EXPECT_EQ(checkpoint->tensors().size(), 500);
  EXPECT_THAT(ValuesOf(*checkpoint, "499" + std::string(60, 'x')), ElementsAre("499"));
}

TEST(Bundle, ReadsBigEndian) {
  const TempFolder folder;
  BundleBuilder builder;
  builder.big_endian = true;
  builder.Add("i", DType::kInt16, {2}, {"\x01\x02\xFF\xFE", 4});
  builder.Add("c", DType::kComplex64, {}, {"\x3F\x80\0\0\xC0\0\0\0", 8})
      .AddStrings("s", {2}, {"one", "three"});
  const auto checkpoint = Open(builder.Write(folder / "m"));
  EXPECT_THAT(ValuesOf(*checkpoint, "i"), ElementsAre("258", "-2"));
  EXPECT_THAT(ValuesOf(*checkpoint, "c"), ElementsAre("1-2j"));
  EXPECT_THAT(ValuesOf(*checkpoint, "s"), ElementsAre("one", "three"));
  EXPECT_EQ(Must(ComputeStatistics(*checkpoint, IdOf(*checkpoint, "i"))).figures->max, 258);
}

TEST(Bundle, SeeksAmongManyStrings) {
  const TempFolder folder;
  std::vector<std::string> words(10'000);
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = std::to_string(i) + std::string(i % 200, '.');
  const auto checkpoint =
      Open(BundleBuilder().AddStrings("s", {10'000}, words).Write(folder / "m"));
  const auto found = Must(checkpoint->ReadStrings({}, {8191, 2}, 5));
  EXPECT_EQ(found[0].head, "8191.");
  EXPECT_EQ(found[1].head, "8192.");
  EXPECT_EQ(found[1].size, 196);
}

TEST(Bundle, ListsAnUnknownDTypeAndKeepsItOpaque) {
  const TempFolder folder;
  const auto checkpoint =
      Open(BundleBuilder().Add("new", DType{57}, {2}, "abc").Write(folder / "m"));
  EXPECT_EQ(DTypeName(checkpoint->tensors()[0].dtype), "unknown(57)");
  EXPECT_EQ(VerifyTensor(*checkpoint, {}, {}), absl::OkStatus());
  EXPECT_THAT(ReadRegion(*checkpoint, {}, {{0, 1}}).status(), FailsWith("cannot be shown"));
}

TEST(Bundle, FindsDataFilesThatTheHeaderMiscounts) {
  const TempFolder folder;
  BundleBuilder builder;
  builder.extra_shards_in_header = 1;
  EXPECT_THAT(ValuesOf(*Open(builder.AddFloats("w", {}, {7}).Write(folder / "m")), "w"),
              ElementsAre("7"));
}

TEST(Bundle, ReadsBeyondFourGibibytes) {
  const TempFolder folder;
  const int64_t count = int64_t{5} << 30;
  const auto checkpoint =
      Open(BundleBuilder().AddSparse("huge", DType::kInt8, {count}).Write(folder / "m"));
  EXPECT_EQ(Must(ReadRegion(*checkpoint, {}, {{count - 1, 1}})).Format(0, Precision::kExact), "0");
}

TEST(V1, ReadsEachEncoding) {
  const auto c = Open(Fixture("v1_single"));
  for (const char* type : {"float16", "float64", "int8", "int16", "int32", "int64"}) {
    EXPECT_THAT(ValuesOf(*c, std::string("types/") + type),
                ElementsAre("1", "2", "3", "-4", "0", "127"))
        << type;
  }
  EXPECT_EQ(ValuesOf(*c, "types/uint8")[3], "252");
  EXPECT_EQ(ValuesOf(*c, "types/bool")[4], "false");
  EXPECT_EQ(ValuesOf(*c, "types/complex128")[3], "-4+0j");
  EXPECT_THAT(ValuesOf(*c, "types/string"), ElementsAre("", "text", R"(\x00\xff)"));
  EXPECT_THAT(ValuesOf(*c, "types/empty"), ElementsAre());
}

TEST(V1, AgreesWithV2OnTheSamePartitionedModel) {
  const auto v1 = Open(Fixture("v1_partitioned"));
  const auto v2 = Open(Fixture("tf1_partitioned"));
  ASSERT_EQ(v1->tensors().size(), v2->tensors().size());
  for (const TensorInfo& info : v2->tensors())
    EXPECT_EQ(ValuesOf(*v1, info.key), ValuesOf(*v2, info.key)) << info.key;
}

}  // namespace
}  // namespace ckptscope::test
