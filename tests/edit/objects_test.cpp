// Object graphs, SavedModels and the files beside a checkpoint. tests/tensorflow restores them.

#include "core/edit/save_revision.h"
#include "core/model/inventory.h"
#include "core/output/run_state.h"
#include "tests/support/edits.h"

namespace ckptscope::test {
namespace {

using enum Step::Action;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

std::vector<std::string> PathsOf(const Revision& revision) {
  const Inventory inventory(revision.model);
  std::vector<std::string> paths;
  for (const Item& item : inventory.items()) paths.push_back(item.path);
  return paths;
}

TEST(Objects, AStrippedKeras3ModelKeepsItsWeights) {
  const Revision stripped = Edited(Fixture("tf219_keras3_adam"), {{kStripOptimizer}});
  EXPECT_THAT(KeysOf(stripped), AllOf(Contains("optimizer/_trainable_variables/0"),
                                      Each(Not(HasSubstr("optimizer/_variables"))),
                                      Not(Contains("optimizer/_learning_rate"))));
  EXPECT_THAT(PathsOf(stripped), IsSupersetOf({"stem/kernel", "norm/moving_mean"}));
}

TEST(Objects, SlotsStayLinkedThroughARenameAndAnImport) {
  for (const char* run : {"tf215_adam", "tf215_legacy_adam", "tf219_keras3_adam"}) {
    const Revision edited =
        Edited(Fixture(run),
               {{kRename, {"stem"}, "trunk"},
                {.action = kImport, .subject = {"head"}, .value = "old", .files = {Fixture(run)}}});
    EXPECT_THAT(
        PathsOf(edited),
        AllOf(IsSupersetOf({"trunk/kernel", "trunk/kernel/m", "old/head/bias/v", "head/bias/v"}),
              Not(Contains("stem/kernel"))))
        << run;
    EXPECT_THAT(TryEditing(Fixture(run), {{kRename, {"stem"}, "head"}}).status(),
                FailsWith("exists already"));
  }
}

TEST(Objects, KeysSpellARenamedEdge) {
  const Revision renamed = Edited(Fixture("tf215_legacy_adam"), {{kRename, {"model"}, "net/body"},
                                                                 {kRename, {"optimizer"}, "adam"}});
  EXPECT_THAT(
      KeysOf(renamed),
      IsSupersetOf({"adam/iter", "net/body/layer_with_weights-0/bias/.OPTIMIZER_SLOT/adam/m"}));
  EXPECT_THAT(PathsOf(renamed), Contains("stem/bias/m"));
  EXPECT_THAT(Edited(Fixture("tf215_adam"), {{kRename, {"stem"}, "trunk"}}).notes,
              ElementsAre(HasSubstr("No edge")));
}

class SavedModels : public testing::Test {
 protected:
  absl::Status Save(const Recipe& recipe, const Destination& to) const {
    return SaveRevision(Edited(input, recipe), to).status();
  }

  TempFolder folder;
  fs::path input = folder.CopyOf(Fixture("tf219_lstm_export"), "model");
  Step zero{kSet, {"two_block_lstm/input_scale"}, "0"};
};

TEST_F(SavedModels, GetBothCopiesEditedAndNoFingerprint) {
  fs::create_directories(input / "assets/deep");
  WriteBytes(input / "assets/deep/words.txt", "a\n");
  ASSERT_EQ(Save({zero, zero}, {folder / "out/"}), absl::OkStatus());
  for (const std::string copy : {"variables/0", "_all_variables/12"})
    EXPECT_THAT(ValuesOf(*Open(folder / "out"), copy + "/.ATTRIBUTES/VARIABLE_VALUE"), Each("0"));
  EXPECT_THAT(
      PathsIn(folder / "out"),
      ElementsAre(folder / "out/assets", folder / "out/saved_model.pb", folder / "out/variables"));
  EXPECT_EQ(ReadBytes(folder / "out/assets/deep/words.txt"), "a\n");
  EXPECT_TRUE(absl::IsAlreadyExists(Save({}, {folder / "out"})));
  EXPECT_EQ(Save({}, {.path = folder / "out", .may_replace = true}), absl::OkStatus());
  EXPECT_THAT(PathsIn(folder.path()), ElementsAre(input, folder / "out"));
}

TEST_F(SavedModels, RefuseWhatTheGraphCannotLoad) {
  const auto before = TreeOf(folder.path());
  EXPECT_THAT(Save({{kDrop, zero.subject}}, {folder / "out"}), FailsWith("is gone or renamed"));
  EXPECT_THAT(Save({{kCast, zero.subject, "float16"}}, {folder / "out"}),
              FailsWith("is now float16"));
  EXPECT_THAT(Save({{kResize, zero.subject, "9"}}, {folder / "out"}), FailsWith("is now [9]"));
  EXPECT_EQ(TreeOf(folder.path()), before);
  EXPECT_EQ(Save({{kDrop, zero.subject}}, {.path = folder / "out", .is_plain = true}),
            absl::OkStatus());
  EXPECT_TRUE(fs::exists(folder / "out.index"));
}

TEST_F(SavedModels, NeverReplaceAnInputOrAFolderOfOtherThings) {
  fs::create_directory_symlink(input, folder / "link");
  fs::create_directories(folder / "photos/assets");
  const auto before = TreeOf(folder.path());
  for (const char* spelling :
       {"model", "link", "model/variables", "link/new", ".", "absent/../model"})
    EXPECT_THAT(Save({zero}, {.path = folder / spelling, .may_replace = true}),
                FailsWith("one of the inputs"))
        << spelling;
  EXPECT_THAT(Save({}, {.path = folder / "link/variables/x", .is_plain = true}),
              FailsWith("one of the inputs"));
  EXPECT_THAT(Save({zero}, {.path = folder / "photos", .may_replace = true}),
              FailsWith("other than a SavedModel"));
  EXPECT_EQ(TreeOf(folder.path()), before);
}

TEST(Companions, AMetaGraphIsKeptOnlyWhileItFits) {
  const TempFolder folder;
  const fs::path run = Fixture("v1_single");
  EXPECT_THAT(Must(SaveRevision(Edited(run, {{kResetOptimizer}}), {folder / "a"})).notes,
              ElementsAre(HasSubstr("saved as V2")));
  EXPECT_EQ(ReadBytes(folder / "a.meta"), ReadBytes(run / "model.ckpt-40.meta"));
  EXPECT_THAT(Must(SaveRevision(Edited(run, {{kStripOptimizer}}), {folder / "b"})).notes,
              Contains(HasSubstr(".meta graph is left out")));
  EXPECT_FALSE(fs::exists(folder / "b.meta"));
}

TEST(Companions, AStateFileListsNoSaveThatItDidNot) {
  const TempFolder folder;
  const fs::path run = folder.CopyOf(Fixture("tf1_ctr_run"));
  const std::string old = R"(model_checkpoint_path: "/gone/model.ckpt-200"
all_model_checkpoint_paths: "/gone/model.ckpt-10"
all_model_checkpoint_paths: "/gone/model.ckpt-150"
all_model_checkpoint_paths: "/gone/model.ckpt-200"
all_model_checkpoint_timestamps: 1.5
all_model_checkpoint_timestamps: 2.5
all_model_checkpoint_timestamps: 1700000003.25
last_preserved_timestamp: 0.5
)";
  WriteBytes(run / "checkpoint", old);
  const StateRewrite rewrite = Must(PlanStateRewrite(OpenModel(run)->save()));
  EXPECT_EQ(ReadBytes(Must(WriteState(rewrite))), old);
  EXPECT_EQ(ReadBytes(run / "checkpoint"), R"(model_checkpoint_path: "model.ckpt-200"
all_model_checkpoint_paths: "model.ckpt-150"
all_model_checkpoint_paths: "model.ckpt-200"
all_model_checkpoint_timestamps: 2.5
all_model_checkpoint_timestamps: 1700000003.25
last_preserved_timestamp: 0.5
)");
  EXPECT_THAT(WriteState(rewrite).status(), FailsWith("has changed meanwhile"));
  EXPECT_THAT(Must(PlanStateRewrite(OpenModel(Fixture("v1_sharded"))->save())).new_text,
              HasSubstr("?-of-00003\""));
}

}  // namespace
}  // namespace ckptscope::test
