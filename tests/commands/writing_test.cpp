// What is written is whole, verified and readable, and what is left out is named.

#include <latch>
#include <thread>

#include <nlohmann/json.hpp>

#include "core/edit/save_revision.h"
#include "core/storage/folder_lock.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/ckpt.h"
#include "tests/support/files.h"
#include "tests/support/json_output.h"

namespace ckptscope::test {
namespace {

using testing::HasSubstr;

class Writing : public testing::Test {
 protected:
  void ExpectRefusal(const std::vector<std::string>& arguments, const std::string& cause) const {
    const auto before = TreeOf(folder.path());
    const Result result = Ckpt(arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_TRUE(TreeOf(folder.path()) == before);
  }

  TempFolder folder;
  fs::path small = BundleBuilder().AddFloats("w", {2, 1}, {1, 2}).Write(folder / "small");
  fs::path out = folder / "out/model";
};

TEST_F(Writing, RowsBesideASavedModelAreKeptOrNamed) {
  const fs::path model = Fixture("tables/tfra_saved_model");
  ASSERT_EQ(Ckpt({"edit", model, "-o", out, "--set", "w=1"}).status, 0);
  const std::string rows = "variables/TFRADynamicEmbedding/emb_mht_1of1_rank0_size1-values";
  EXPECT_EQ(ReadBytes(out / rows), ReadBytes(model / rows));
  EXPECT_THAT(Ckpt({"diff", model, out}).err, HasSubstr("are not compared"));
  EXPECT_THAT(Ckpt({"export", model, "-o", folder / "x.npz"}).err, HasSubstr("are not exported"));
  EXPECT_THAT(Ckpt({"warm-start", "explain", "--source", model}).out, HasSubstr("are not loaded"));
}

TEST_F(Writing, NotesSayWhatWillNotRestore) {
  for (const char* name : {"small.json", "small_assets", "small-2.json", "smaller.json"})
    WriteBytes(folder / name, "{}");
  EXPECT_THAT(Ckpt({"edit", small, "-o", folder / "run[1]/m"}).err,
              testing::AllOf(HasSubstr("not copied: small.json and small_assets."),
                             HasSubstr("as a pattern")));
  EXPECT_THAT(Ckpt({"edit", Fixture("tf1_ctr_run"), "-o", out, "--import", small}).err,
              HasSubstr("graph is copied, but it lacks w"));
}

TEST_F(Writing, VocabulariesMustShareATokenAndAnEncoding) {
  const auto remap = [&](const std::string& old_text, const std::string& new_text,
                         const std::string& cause) {
    WriteBytes(folder / "old.txt", old_text);
    WriteBytes(folder / "new.txt", new_text);
    ExpectRefusal({"edit", small, "-o", out, "--remap", "w", "--from", folder / "old.txt", "--to",
                   folder / "new.txt"},
                  cause);
  };
  remap("ash\nelm\n", "elm\t7\nash\t3\n", R"("ash" and "elm\t7")");
  remap("ash\ncafé\n", "ash\ncaf\xE9\n",
        "line 2 of " + (folder / "new.txt").string() + " is not UTF-8");
  remap("<unk>\nash\nelm\n", "<unk>\nelm 7\nash 3\n", R"(end in a number, such as "ash 3")");
}

TEST_F(Writing, ANewTokenMayBeAnyBytes) {
  WriteBytes(folder / "old.txt", "ash\ncafé\n");
  WriteBytes(folder / "new.txt", "café\nash\n\xE2\x82\n");
  CkptJson({"edit", small, "-o", out, "--remap", "w", "--from", folder / "old.txt", "--to",
            folder / "new.txt"});
  EXPECT_EQ(ValuesOf(*Open(out), "w").front(), ValuesOf(*Open(small), "w").at(1));
}

TEST_F(Writing, WaitingForAnotherWriterCanBeCancelled) {
  FolderLock held;
  ASSERT_TRUE(held.Take(folder / "").ok());
  std::stop_source cancel;
  cancel.request_stop();
  EXPECT_TRUE(absl::IsCancelled(FolderLock().Take(folder / "", {cancel.get_token()})));
}

TEST_F(Writing, RefusesWhatCouldNotBeReadBack) {
  ExpectRefusal(
      {"edit", small, "-o", out, "--rename-pattern", "w=" + std::string((1 << 20) + 1, 'x')},
      "1 MiB");
  const fs::path twins =
      BundleBuilder().AddFloats("a", {}, {1}).AddFloats("a.npy", {}, {2}).Write(folder / "twins");
  ExpectRefusal({"export", twins, "-o", folder / "x.npz"}, "NumPy cannot tell");
}

TEST_F(Writing, LongNamesAreReadButOverflowSafetensors) {
  BundleBuilder builder;
  for (int i = 0; i < 101; ++i)
    builder.AddFloats(std::string(1'000'000, 'n') + std::to_string(100 + i), {}, {1});
  const fs::path wordy = builder.Write(folder / "wordy");
  EXPECT_EQ(Open(wordy)->tensors().size(), 101);
  EXPECT_THAT(Ckpt({"export", wordy, "-o", folder / "x.safetensors"}).err,
              HasSubstr("at most 100 MB"));
  EXPECT_FALSE(fs::exists(folder / "x.safetensors"));
}

TEST_F(Writing, SafetensorsTakesComplex64) {
  const fs::path input =
      BundleBuilder().Add("c", DType::kComplex64, {1}, BytesOf<float>({1, 2})).Write(folder / "c");
  ASSERT_EQ(Ckpt({"export", input, "-o", folder / "c.safetensors"}).status, 0);
  EXPECT_THAT(ReadBytes(folder / "c.safetensors"),
              testing::AllOf(HasSubstr(R"("C64")"), testing::EndsWith(BytesOf<float>({1, 2}))));
}

TEST_F(Writing, OfTwoEditsToOnePrefixOneWins) {
  const auto input = Must(Revision::Of(OpenModel(small)));
  for (int race = 0; race < 60; ++race) {
    const fs::path prefix = folder / std::to_string(race) / "m";
    std::array<absl::Status, 2> results;
    std::latch start(2);
    const auto edit = [&](int which) {
      const Revision edited =
          Must(Apply(input, {Step::Action::kSet, {"w"}, std::to_string(which)}));
      start.arrive_and_wait();
      results.at(which) = SaveRevision(edited, {prefix}).status();
    };
    std::jthread other(edit, 1);
    edit(0);
    other.join();
    ASSERT_NE(results[0].ok(), results[1].ok()) << results[0] << results[1];
    ASSERT_EQ(ValuesOf(*Open(prefix), "w").at(0), results[0].ok() ? "0" : "1");
    ASSERT_EQ(Ckpt({"check", prefix}).status, 0);
  }
}

TEST_F(Writing, APreviewVerifiesWhatItIsComputedFrom) {
  FlipBit(folder / "small.data-00000-of-00001", 2);

  ExpectRefusal({"edit", small, "--resize", "w=3", "--cast", "w=float16", "--dry-run"}, "checksum");
}

TEST_F(Writing, AStateFileThatLeadsElsewhereIsAFinding) {
  const fs::path elsewhere = Fixture("tf1_ctr_run/model.ckpt-200");
  for (const std::string& text :
       {std::string(R"(model_checkpoint_path: "/gone/small")"),
        "model_checkpoint_path: \"" + elsewhere.string() + '"', std::string(17 << 20, '\n')}) {
    WriteBytes(folder / "checkpoint", text);
    EXPECT_EQ(EntryWith(CkptJson({"check", small}).at("findings"), "kind", "stale_state_file")
                  .at("subject"),
              (folder / "checkpoint").string());
  }
  EXPECT_THAT(Ckpt({"ls", folder.path()}).err, HasSubstr("the limit for such a file"));
  WriteBytes(folder / "checkpoint", R"(model_checkpoint_path: "small")");
  EXPECT_EQ(CkptJson({"check", small}).at("findings").dump(), "[]");
}

}  // namespace
}  // namespace ckptscope::test
