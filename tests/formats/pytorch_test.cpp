#include "core/compare/history/scalars.h"
#include "core/model/locate.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"
#include "tests/support/json_output.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(PyTorch, ReadsViewsInRowMajorOrderAndNamesTies) {
  const auto file = Open(Fixture("pytorch/views.pt"));
  EXPECT_THAT(ValuesOf(*file, "transposed"), ElementsAre("0", "3", "1", "4", "2", "5"));
  EXPECT_THAT(ValuesOf(*file, "column"), ElementsAre("1", "4"));
  EXPECT_THAT(FieldByKey(CkptJson({"ls", Fixture("pytorch/views.pt")})["tensors"], "tied_to"),
              ElementsAre(testing::Pair("tied", "plain")));
}

TEST(PyTorch, MentionsEveryTensorOfAnOddKind) {
  const auto file = Open(Fixture("pytorch/odd.pt"));
  EXPECT_THAT(file->listing().values.front().text, HasSubstr("a sparse tensor"));
  EXPECT_EQ(ValuesOf(*file, "1").back(), "6");
  EXPECT_THAT(file->listing().values,
              testing::Contains(PlainValue{"quantized/scale", "0.5", true, true}));
  EXPECT_EQ(Ckpt({"check", Fixture("pytorch/odd.pt")}).status, 0);
}

TEST(PyTorch, EveryFormHasTheSameValues) {
  const auto wanted = ValuesOf(*Open(Fixture("pytorch/epoch_2.pt")), "model/alpha.weight");
  ASSERT_EQ(wanted.size(), 9);
  EXPECT_EQ(ValuesOf(*Open(Fixture("pytorch/legacy.ckpt")), "model/alpha.weight"), wanted);
  for (const char* name : {"pytorch/module.pth", "pytorch/distributed", "pytorch/trainer"}) {
    const std::string key =
        EntryWith(CkptJson({"ls", Fixture(name)})["tensors"], "key", "alpha.weight")["key"];
    EXPECT_EQ(ValuesOf(*Open(Fixture(name)), key), wanted) << name;
  }
}

TEST(PyTorch, GuessesSlotsByTheOrderOfCreationAndComparesNumbers) {
  const nlohmann::json slot = EntryWith(CkptJson({"ls", Fixture("pytorch/epoch_2.pt")})["tensors"],
                                        "key", "state/2/exp_avg_sq");
  EXPECT_EQ(slot["slot_of"], "model/alpha.weight");
  EXPECT_EQ(slot["slot"], "v");
  EXPECT_EQ(slot["guess"], true);
  EXPECT_THAT(Ckpt({"diff", Fixture("pytorch/epoch_1.pt"), Fixture("pytorch/epoch_2.pt")}).out,
              HasSubstr("epoch 1 → 2"));
}

TEST(PyTorch, NamesAForeignGlobalAndRunsNothing) {
  const nlohmann::json findings = CkptJson({"check", Fixture("pytorch/foreign.pt")})["findings"];
  EXPECT_EQ(EntryWith(findings, "kind", "foreign_global")["subject"], "posix.mkdir");
  EXPECT_FALSE(fs::exists("made_by_the_pickle"));
}

TEST(PyTorch, ACutFileGivesUpItsWholeTensors) {
  const TempFolder folder;
  const std::string bytes = ReadBytes(Fixture("pytorch/epoch_2.pt"));
  WriteBytes(folder / "cut.pt", bytes.substr(0, bytes.find("/data/5")));
  const auto cut = Open(folder / "cut.pt");
  EXPECT_EQ(ValuesOf(*cut, "model/zeta.weight"),
            ValuesOf(*Open(Fixture("pytorch/epoch_2.pt")), "model/zeta.weight"));
  EXPECT_EQ(FaultOf(cut->tensor(IdOf(*cut, "optimizer/state/0/exp_avg")).problem),
            Fault::kTruncated);
}

TEST(PyTorch, ATrainersRunHasItsLoss) {
  RunScalars scalars;
  scalars.Update(Must(Locate(Fixture("pytorch/trainer"))).saves);
  const std::vector<ScalarSeries::Point>& loss = scalars.series().at("loss").points();
  ASSERT_EQ(loss.size(), 2);
  EXPECT_EQ(loss[1].step, 2);
  EXPECT_EQ(loss[1].value, 2);
}

}  // namespace
}  // namespace ckptscope::test
