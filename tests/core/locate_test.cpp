#include "core/model/locate.h"

#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

std::string ChosenAt(const fs::path& path) {
  const Location location = Must(Locate(path));
  return location.chosen ? location.saves[*location.chosen].address.name() : "(none)";
}

void WriteSaves(const fs::path& folder, std::initializer_list<const char*> names) {
  for (const char* name : names) BundleBuilder().AddFloats("w", {}, {1}).Write(folder / name);
}

TEST(Locate, TakesAnyFileOfASave) {
  for (const char* suffix : {"", ".index", ".meta", ".data-00000-of-00001"}) {
    EXPECT_EQ(ChosenAt(Fixture("words/baseline/model.ckpt-200") += suffix), "model.ckpt-200")
        << suffix;
  }
  for (const char* suffix : {"", "-00001-of-00003", R"(-?????-of-00003)"}) {
    EXPECT_EQ(
        Must(Locate(Fixture("v1_sharded/model.ckpt-40") += suffix)).saves.at(0).indexes.size(), 3);
  }
  for (const char* part : {"", "saved_model.pb", "variables", "variables/variables"}) {
    EXPECT_EQ(ChosenAt(Fixture("words/saved_model") / part), "variables") << part;
  }
}

TEST(Locate, FollowsTheStateFileHoweverItWasSaved) {
  const TempFolder folder;
  const fs::path run = folder / "my run [2] é";
  WriteSaves(run, {"né-9", "né-10"});
  for (const char* text : {
           "model_checkpoint_path: \"/gone/n\\303\\251-9\"\n",
           "\xEF\xBB\xBFmodel_checkpoint_path: \"D:\\\\old runs\\\\né-9\"\r\n",
           R"(model_checkpoint_path: "C:\Users\né-9")",
           "# edited\nall_model_checkpoint_paths: \"né-10\"\n  model_checkpoint_path : 'né-9' # "
           "this\n",
       }) {
    WriteBytes(run / "checkpoint", text);
    EXPECT_EQ(ChosenAt(run), "né-9") << text;
    EXPECT_EQ(ChosenAt(run / "checkpoint"), "né-9") << text;
  }
}

TEST(Locate, FallsBackToTheHighestNumberAndSaysSo) {
  const TempFolder folder;
  WriteSaves(folder.path(), {"m-999", "m-1000", "m-0"});
  EXPECT_EQ(ChosenAt(folder.path()), "m-1000");
  WriteBytes(folder / "checkpoint", "model_checkpoint_path: \"m-2000\"\n");
  const Location location = Must(Locate(folder.path()));
  EXPECT_EQ(location.chosen, 2);
  EXPECT_FALSE(location.is_ambiguous);
  EXPECT_THAT(location.note, testing::HasSubstr("m-2000"));
}

TEST(Locate, MarksUnrelatedCheckpointsAsAChoice) {
  const TempFolder folder;
  WriteSaves(folder / "named", {"encoder", "decoder"});
  WriteSaves(folder / "numbered", {"a-1", "b-2"});
  EXPECT_EQ(ChosenAt(folder / "named"), "(none)");
  EXPECT_EQ(ChosenAt(folder / "numbered"), "b-2");
  EXPECT_TRUE(Must(Locate(folder / "numbered")).is_ambiguous);
  EXPECT_FALSE(Must(Locate(folder / "numbered/a-1")).is_ambiguous);
  EXPECT_EQ(Must(Locate(folder.path())).saves.size(), 4);
}

TEST(Locate, GoesByContent) {
  const TempFolder folder;
  fs::copy(Fixture("v1_single/model.ckpt-40"), folder / "weights.txt");
  WriteBytes(folder / "search.index", std::string(100, 'x'));
  WriteBytes(folder / "._weights.index", "");
  EXPECT_EQ(Must(Locate(folder.path())).saves.size(), 1);
  EXPECT_THAT(Open(folder.path())->format(), testing::HasSubstr("V1"));
}

TEST(Locate, SaysWhyNothingOpens) {
  const TempFolder folder;
  WriteBytes(folder / "notes.txt", "hello");
  EXPECT_THAT(
      Locate(folder.path()).status(),
      FailsWith(
          "holds no TensorFlow, safetensors, PyTorch, Keras, GGUF or frozen graph checkpoint"));
  EXPECT_THAT(Locate(folder / "notes.txt").status(),
              FailsWith("notes.txt is not a TensorFlow, safetensors, PyTorch, Keras, GGUF or "
                        "frozen graph checkpoint"));
  EXPECT_THAT(Locate(folder / "absent").status(), FailsWith("absent does not exist"));
  WriteBytes(folder / "m.data-00000-of-00001", "1234");
  EXPECT_THAT(Locate(folder.path()).status(), FailsWith("m.index, is missing"));
}

}  // namespace
}  // namespace ckptscope::test
