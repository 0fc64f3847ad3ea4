#include "tests/support/json_output.h"
#include "tests/support/safetensors_builder.h"
#include "tests/support/toy_transformer.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Health : public testing::Test {
 protected:
  // "warning dead_units KEY" for each finding.
  std::vector<std::string> Found(int64_t step = 1000) {
    result = CkptJson({"check", model.Write(folder / "m", step)})["findings"];
    std::vector<std::string> found;
    for (const nlohmann::json& finding : result)
      found.push_back(fmt::format("{} {} {}", finding.value("severity", ""),
                                  finding.value("kind", ""), finding.value("subject", "")));
    return found;
  }

  TempFolder folder;
  ToyTransformer model;
  nlohmann::json result;
};

TEST_F(Health, AHealthyModelRaisesNoAlarm) { EXPECT_THAT(Found(), IsEmpty()); }

TEST_F(Health, AScaleFarFromItsSiblingsIsAnOutlier) {
  model.Scale("layer_1/mlp/kernel", 8).Scale("layer_2/attention/kernel", 0.02F);
  EXPECT_THAT(Found(), IsEmpty());
  model.Scale("layer_1/mlp/kernel", 2).Scale("layer_2/attention/kernel", 0.1F);
  EXPECT_THAT(Found(), ElementsAre("warning scale_outlier layer_1/mlp/kernel",
                                   "warning scale_outlier layer_2/attention/kernel"));
  EXPECT_THAT(result[0].value("message", ""), testing::ContainsRegex("1[567] times larger"));
}

TEST_F(Health, HalfOfTheUnitsMustBeDead) {
  model.ScaleUnits("layer_3/mlp/kernel", 15, 1e-6F);
  EXPECT_THAT(Found(), IsEmpty());
  model.ScaleUnits("layer_3/mlp/kernel", 16, 1e-6F);
  EXPECT_THAT(Found(), ElementsAre("warning dead_units layer_3/mlp/kernel"));
  EXPECT_EQ(result[0]["ids"].size(), 16);
  EXPECT_EQ(result[0]["ids"].back(), "15");
}

TEST_F(Health, AUnitThatOnlyStartsWithZerosIsAlive) {
  std::fill_n(model.values["layer_3/mlp/kernel"].begin(), 31 * ToyTransformer::kWidth, 0.0F);
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(Health, DeadUnitsAreANoteIfTheSiblingsHaveThemToo) {
  for (int layer = 0; layer < ToyTransformer::kLayers; ++layer)
    model.ScaleUnits(fmt::format("layer_{}/mlp/kernel", layer), layer == 0 ? 20 : 8, 0);
  EXPECT_THAT(Found(), ElementsAre("note dead_units layer_0/mlp/kernel"));
}

TEST_F(Health, MomentsCountOnlyOnceTrainingHasSettled) {
  model.ScaleUnits("layer_0/mlp/kernel/Adam", 20, 1e-8F);
  model.Scale("head/kernel/Adam", 0).Scale("head/kernel/Adam_1", 0);
  EXPECT_THAT(Found(49), IsEmpty());
  EXPECT_THAT(Found(50), ElementsAre("warning dead_units layer_0/mlp/kernel",
                                     "warning no_gradient head/kernel"));
  EXPECT_THAT(result[0].value("message", ""), HasSubstr("no gradient reaches them"));
}

TEST_F(Health, TwinsMustAgreeInEveryValue) {
  std::vector<float>& kernel = model.values["head/kernel"];
  for (size_t row = 0; row < kernel.size(); row += ToyTransformer::kWidth)
    std::fill_n(&kernel[row], 8, kernel[row]);
  EXPECT_THAT(Found(), ElementsAre("warning duplicate_units head/kernel"));
  EXPECT_THAT(Found(10), ElementsAre("note duplicate_units head/kernel"));
  kernel[kernel.size() - ToyTransformer::kWidth] = 1;
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(Health, AnAdapterMayStartAtZero) {
  model.values["layer_0/lora_B"].resize(ToyTransformer::kWidth * ToyTransformer::kWidth);
  EXPECT_THAT(Found(0), testing::Not(testing::Contains(HasSubstr("zero_weight"))));
  EXPECT_THAT(Found(100), testing::Contains("warning zero_weight layer_0/lora_B"));
  model.values["exploration/kernel"] = model.values["layer_0/lora_B"];
  EXPECT_THAT(Found(0), testing::Contains("warning zero_weight exploration/kernel"));
}

TEST_F(Health, APyTorchUnitIsARow) {
  std::vector<float> values = model.values["head/kernel"];
  std::fill_n(values.begin(), 20 * ToyTransformer::kWidth, 0.0F);
  WriteBytes(
      folder / "a.safetensors",
      SafetensorsBytes(R"({"fc.weight":{"dtype":"F32","shape":[32,32],"data_offsets":[0,4096]}})",
                       BytesOf(values)));
  EXPECT_THAT(Ckpt({"check", folder / "a.safetensors"}).out, HasSubstr("20 of 32 units are dead"));
}

TEST_F(Health, BatchNormStatisticsAreChecked) {
  const auto check = [&](const std::vector<float>& beta, const std::vector<float>& variance) {
    BundleBuilder builder;
    builder.AddFloats("bn/beta", {3}, beta).AddFloats("bn/moving_mean", {3}, {0, 0, 0});
    return Ckpt(
        {"check", builder.AddFloats("bn/moving_variance", {3}, variance).Write(folder / "bn")});
  };
  EXPECT_THAT(check({0, 0, 0}, {1, 1, 1}).out, HasSubstr("0 errors, 0 warnings, 0 notes"));
  EXPECT_THAT(check({0, 0.1F, 0}, {1, 1, 1}).out, HasSubstr("[statistics_never_updated]"));
  EXPECT_EQ(check({0, 0, 0}, {1, 0, 1}).status, 0);
  const Result negative = check({0, 0, 0}, {1, -1, -2});
  EXPECT_EQ(negative.status, 1);
  EXPECT_THAT(negative.out, AllOf(HasSubstr("[negative_variance]"), HasSubstr("ids: 1, 2")));
}

class Onsets : public Health {
 protected:
  // Multiplies one kernel by each factor in turn, and saves after each.
  nlohmann::json HistoryOf(std::initializer_list<std::pair<int64_t, float>> saves) {
    for (const auto& [step, factor] : saves)
      model.Scale("layer_2/mlp/kernel", factor).Write(folder / fmt::format("m-{}", step), step);
    return CkptJson({"history", folder.path()});
  }

  static std::string NameIn(const nlohmann::json& object, const char* field) {
    return fs::path(object.value(field, "")).filename();
  }
};

TEST_F(Onsets, GrowthComesBeforeTheNaNThatItCauses) {
  const nlohmann::json history = HistoryOf({{100, 1}, {200, 1}, {300, 40}, {400, 1}, {500, NAN}});
  EXPECT_EQ(NameIn(history["onset"], "prefix"), "m-300");
  EXPECT_EQ(NameIn(history["onset"], "last_healthy"), "m-200");
  EXPECT_EQ(history["onset"]["key"], "layer_2/mlp/kernel");
  EXPECT_EQ(NameIn(history["first_bad"], "prefix"), "m-500");
  EXPECT_THAT(Ckpt({"history", folder.path()}).out,
              HasSubstr("m-300: layer_2/mlp/kernel grew 40-fold\nThe last healthy save is m-200."));
}

TEST_F(Onsets, SlowDriftIsDatedBack) {
  const nlohmann::json history = HistoryOf({{100, 1}, {200, 2}, {300, 2}, {400, 2}, {500, 2}});
  EXPECT_EQ(NameIn(history["onset"], "prefix"), "m-300");
  EXPECT_EQ(Ckpt({"history", folder.path()}).status, 0);
}

TEST_F(Onsets, AnOlderOutlierIsNamedWithTheLastHealthySave) {
  model.Scale("layer_1/mlp/kernel", 20).Write(folder / "m-100", 100);
  model.Scale("head/kernel", 30).Write(folder / "m-200", 200);
  EXPECT_THAT(Ckpt({"history", folder.path()}).out,
              HasSubstr("healthy save is m-100. Even there, layer_1/mlp/kernel is 20 times"));
}

TEST_F(Onsets, AWeightMayGrowMoreOverALongStretch) {
  model.Write(folder / "m-10", 10);
  model.Scale("head/kernel", 30).Write(folder / "m-1000", 1000);
  EXPECT_FALSE(CkptJson({"history", folder.path()}).contains("onset"));
}

TEST_F(Onsets, AResetIsAnEventAndNoOnset) {
  for (const auto& [step, power] : {std::pair(100, 1e-4F), {200, 1e-9F}, {300, 1e-2F}}) {
    model.values["beta1_power"] = {power};
    model.Write(folder / fmt::format("m-{}", step), step);
  }
  const nlohmann::json history = CkptJson({"history", folder.path()});
  ASSERT_EQ(history["events"].size(), 1);
  EXPECT_EQ(NameIn(history["events"][0], "prefix"), "m-300");
  EXPECT_FALSE(history.contains("onset"));
}

}  // namespace
}  // namespace ckptscope::test
