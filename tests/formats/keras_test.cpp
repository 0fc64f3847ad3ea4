#include "core/compare/history/scalars.h"
#include "core/model/locate.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"
#include "tests/support/json_output.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Keras, NamesWeightsAndGuessesTheirSlotsByTheOrderOfLayers) {
  for (const char* file : {"keras/model.keras", "keras/run"}) {
    const nlohmann::json tensors = CkptJson({"ls", Fixture(file)})["tensors"];
    EXPECT_EQ(FieldByKey(tensors, "name").at("layers/dense/vars/0"), "zeta/kernel");
    EXPECT_EQ(FieldByKey(tensors, "role").at("layers/batch_normalization/vars/3"),
              "moving_statistic");
    // After the step, the learning rate, and a pair for each of four weights.
    EXPECT_EQ(FieldByKey(tensors, "slot_of").at("optimizer/vars/11"), "layers/dense/vars/0");
    EXPECT_EQ(FieldByKey(tensors, "slot").at("optimizer/vars/11"), "v");
    EXPECT_EQ(FieldByKey(tensors, "guess").size(), 16);
  }
}

TEST(Keras, TiesTheSlotsOfALegacyFileByName) {
  const nlohmann::json tensors = CkptJson({"ls", Fixture("keras/legacy.h5")})["tensors"];
  EXPECT_EQ(EntryWith(tensors, "key", "alpha_kernel_momentum")["slot_of"],
            "model_weights/alpha/alpha/kernel");
  EXPECT_EQ(FieldByKey(tensors, "trainable").at("model_weights/head/head/bias"), false);
  EXPECT_THAT(FieldByKey(tensors, "guess"), testing::IsEmpty());
  EXPECT_EQ(
      Ckpt({"diff", Fixture("keras/legacy.h5"), Fixture("keras/model.keras"), "--by-name"}).status,
      0);
}

TEST(Keras, ReadsChunksAndBigEndianButNoOtherFile) {
  const auto file = Open(Fixture("keras/awkward.h5"));
  EXPECT_EQ(ValuesOf(*file, "packed")[11], "11");
  EXPECT_EQ(ValuesOf(*file, "big_endian"), ValuesOf(*file, "packed"));
  EXPECT_THAT(file->tensor(IdOf(*file, "link")).problem, FailsWith("is a link"));
  EXPECT_THAT(file->tensor(IdOf(*file, "outside")).problem, FailsWith("in another file"));
  EXPECT_THAT(file->tensor(IdOf(*file, "unwritten")).problem, FailsWith("never written"));
}

TEST(Keras, NamesDamageAndNeverHangs) {
  const TempFolder folder;
  const std::string zip = ReadBytes(Fixture("keras/model.keras"));
  std::string legacy = ReadBytes(Fixture("keras/legacy.h5"));
  WriteBytes(folder / "cut.keras", zip.substr(0, zip.size() / 2));
  WriteBytes(folder / "cut.h5", legacy.substr(0, legacy.size() / 2));
  for (const char* name : {"cut.keras", "cut.h5"})
    EXPECT_THAT(TryOpen(folder / name).status(), FailsWith("truncated"));
  WriteBytes(folder / "flipped.keras", zip);
  FlipBit(folder / "flipped.keras", static_cast<int64_t>(zip.find("date_saved")));
  EXPECT_EQ(CkptJson({"check", folder / "flipped.keras"})["findings"][0]["kind"], "checksum");
  // Each reference to a text ends with the heap's address and the number of an object in it.
  std::string references = legacy;
  const std::string address = BytesOf(std::vector<uint64_t>{legacy.find("GCOL")});
  references.at(references.find(address + '\3') + 10) = '\xFF';
  WriteBytes(folder / "references.h5", references);
  EXPECT_EQ(Ckpt({"ls", folder / "references.h5"}).status, 0);
  WriteBytes(folder / "heap.h5", legacy.replace(legacy.find("GCOL") + 16, 512, 512, '\0'));
  EXPECT_EQ(Open(folder / "heap.h5")->tensors().size(),
            Open(Fixture("keras/legacy.h5"))->tensors().size());
}

TEST(Keras, OrdersARunByEpochAndPlacesItsLossByStep) {
  const TempFolder folder;
  fs::copy(Fixture("pytorch/views.pt"), folder.CopyOf(Fixture("keras/run")));
  const Location run = Must(Locate(folder / "run"));
  ASSERT_EQ(run.saves.size(), 3);
  EXPECT_EQ(run.saves[run.chosen.value()].number, 3);
  RunScalars scalars;
  scalars.Update(run.saves);
  const ScalarSeries::Point first = scalars.series().at("loss").points().front();
  EXPECT_EQ(first.step, 4);
  EXPECT_NEAR(first.value, 1.295, 0.001);
}

TEST(Keras, ComparesWithItsConversionToPyTorch) {
  const fs::path keras = Fixture("keras/model.keras");
  const fs::path torch = Fixture("pytorch/converted.pt");
  for (const auto& [a, b] : {std::pair(keras, torch), {torch, keras}}) {
    const auto statuses = FieldByKey(CkptJson({"diff", a, b, "--auto"})["tensors"], "status");
    EXPECT_EQ(std::ranges::count_if(statuses,
                                    [](const auto& each) { return each.second == "identical"; }),
              12);
  }
}

TEST(FrozenGraph, HasItsConstantsAsTensors) {
  for (const char* name : {"frozen/graph.pb", "frozen/graph.pbtxt"}) {
    const auto graph = Open(Fixture(name));
    EXPECT_THAT(ValuesOf(*graph, "fc/kernel"), ElementsAre("1", "2", "3", "4", "5", "6"));
    EXPECT_THAT(ValuesOf(*graph, "fc/bias"), ElementsAre("0.5", "0.5", "0.5"));
    EXPECT_THAT(ValuesOf(*graph, "half"), ElementsAre("-2"));
    EXPECT_THAT(ValuesOf(*graph, "words"), ElementsAre("a", "b"));
  }
  const TempFolder folder;
  WriteBytes(folder / "cut.pb", ReadBytes(Fixture("frozen/graph.pb")).substr(0, 120));
  EXPECT_THAT(Ckpt({"ls", folder / "cut.pb"}).err, HasSubstr("cut short"));
}

}  // namespace
}  // namespace ckptscope::test
