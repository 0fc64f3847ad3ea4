#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"
#include "tests/support/gguf_builder.h"
#include "tests/support/json_output.h"
#include "tests/support/safetensors_builder.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Gguf : public testing::Test {
 protected:
  fs::path WriteLlama() const {
    return GgufBuilder()
        .AddText("general.architecture", "llama")
        .AddCount("llama.attention.head_count", 1)
        .AddTensor("blk.0.attn_q.weight", {6}, 0, BytesOf(std::vector<float>{0, 3, 1, 4, 2, 5}))
        .Write(folder / "m.gguf");
  }

  TempFolder folder;
};

TEST_F(Gguf, DequantizesBlocks) {
  // A unit of 1, no minimum, a scale of 2 for the first run, and quants of 3 and 1.
  std::string q4k("\0\x3C\0\0\x02", 5);
  q4k.resize(16);
  q4k.resize(144, '\x13');
  const auto file =
      Open(GgufBuilder().AddQ8Ramp("a").AddTensor("b", {256}, 12, q4k).Write(folder / "m.gguf"));
  EXPECT_EQ(ValuesOf(*file, "a").front(), "-8");
  EXPECT_EQ(ValuesOf(*file, "a").back(), "7.5");
  EXPECT_EQ(ValuesOf(*file, "b")[31], "6");
  EXPECT_EQ(ValuesOf(*file, "b")[32], "0");
  EXPECT_EQ(file->tensor(IdOf(*file, "b")).TypeName(), "Q4_K");
}

TEST_F(Gguf, AMissingPartCostsOnlyItsTensors) {
  GgufBuilder().AddQ8Ramp("a").Write(folder / "m-00001-of-00003.gguf");
  const fs::path part = GgufBuilder().AddQ8Ramp("c").Write(folder / "m-00003-of-00003.gguf");
  EXPECT_EQ(Open(part)->tensors().size(), 2);
  EXPECT_THAT(Ckpt({"check", part}).out, HasSubstr("m-00002-of-00003.gguf is missing"));
}

TEST_F(Gguf, ComparesWithItsOriginalInTheOriginalsOrderOfRows) {
  const fs::path file = WriteLlama();
  const fs::path original = WriteSafetensorsFile(
      folder / "m.safetensors", {{"model.layers.0.self_attn.q_proj.weight", {0, 1, 2, 3, 4, 5}}});
  for (const auto& [a, b] : {std::pair(file, original), {original, file}})
    EXPECT_THAT(FieldByKey(CkptJson({"diff", a, b, "--by-name"})["tensors"], "status"),
                ElementsAre(testing::Pair(testing::_, "identical")));
}

TEST_F(Gguf, AWarmStartOfItSaysThatTheFormatChanges) {
  const fs::path file = GgufBuilder().AddQ8Ramp("a.weight").Write(folder / "m.gguf");
  const Result result = Ckpt({"warm-start", "export", "--source", file, "--target", file, "--as",
                              "checkpoint", "-o", folder / "warm.safetensors"});
  EXPECT_THAT(result.out + result.err, HasSubstr("cannot write GGUF"));
  EXPECT_EQ(ValuesOf(*Open(folder / "warm.safetensors"), "a.weight").back(), "7.5");
}

TEST_F(Gguf, ItsCopyInAnotherFormatIsIdentical) {
  const fs::path file = WriteLlama();
  const fs::path copy = folder / "copy.safetensors";
  const Result saved = Ckpt({"edit", file, "-o", copy});
  EXPECT_THAT(saved.out + saved.err, HasSubstr("keep the keys and the order of rows"));
  EXPECT_EQ(Ckpt({"diff", file, copy}).status, 0);
  EXPECT_EQ(Ckpt({"diff", copy, file, "--auto"}).status, 0);
}

TEST_F(Gguf, IsRenamedByTheNamesThatTheTreeShows) {
  const fs::path copy = folder / "copy.safetensors";
  Ckpt({"edit", WriteLlama(), "-o", copy, "--rename", "model/layers/0=first"});
  EXPECT_EQ(Open(copy)->tensors().front().key, "first.self_attn.q_proj.weight");
}

TEST_F(Gguf, ADiffByKeysPointsToPairingByNames) {
  const fs::path original =
      WriteSafetensorsFile(folder / "m.safetensors", {{"lm_head.weight", {0}}});
  EXPECT_THAT(Ckpt({"diff", WriteLlama(), original}).err,
              HasSubstr("no key is in both; try --auto"));
}

}  // namespace
}  // namespace ckptscope::test
