#include <nlohmann/json.hpp>

#include "core/findings/findings.h"
#include "core/formats/tensorflow/meaning/describe.h"
#include "core/formats/tensorflow/meaning/fetch_snippet.h"
#include "core/model/summary.h"
#include "core/model/variable_view.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

std::vector<std::string> PathsOf(const Model& model) {
  const VariableView view(model);
  std::vector<std::string> paths;
  for (const TensorInfo& tensor : view.checkpoint()->tensors()) paths.push_back(tensor.key);
  return paths;
}

const Meaning& MeaningOf(const Model& model, const std::string& key) {
  return model.meaning(IdOf(model.stored(), key));
}

void ExpectSlots(const Model& model, const json& slots) {
  json found = json::object();
  json wanted = json::object();
  for (const TensorInfo& tensor : model.stored().tensors()) {
    const Meaning& meaning = MeaningOf(model, tensor.key);
    if (meaning.slot_of)
      found[tensor.key] = {{"of", model.stored().tensor(*meaning.slot_of).key},
                           {"slot", meaning.slot.str()}};
  }
  for (const auto& [key, slot] : slots.items())
    wanted[key] = {{"of", slot.at("of")}, {"slot", slot.at("slot")}};
  EXPECT_EQ(json::diff(wanted, found), json::array());
}

// Against what TensorFlow's live objects said when each fixture was saved.
class Truth : public testing::TestWithParam<const char*> {};

TEST_P(Truth, NamesFlagsNodesAndSlotsAgree) {
  const json saves = json::parse(ReadBytes(Fixture(GetParam()) / "truth.json"));
  ASSERT_FALSE(saves.empty());
  for (const auto& [prefix, truth] : saves.items()) {
    const auto model = OpenModel(Fixture(GetParam()) / prefix);
    const auto each = [&](const char* part, auto read) {
      if (!truth.contains(part)) return;
      for (const auto& [key, wanted] : truth.at(part).items())
        EXPECT_EQ(json(read(MeaningOf(*model, key))), wanted) << key;
    };
    each("names", [](const Meaning& meaning) { return meaning.name; });
    each("fetch", [](const Meaning& meaning) { return meaning.fetch.str(); });
    each("trainable", [](const Meaning& meaning) { return meaning.trainable.value(); });
    if (truth.contains("slots")) ExpectSlots(*model, truth.at("slots"));
  }
}

INSTANTIATE_TEST_SUITE_P(Fixtures, Truth,
                         testing::Values("tf1_estimator", "tf1_optimizers", "tf1_partial_slots",
                                         "tf1_partitioned", "tf1_saved_model",
                                         "tf1_saved_model_text", "tf1_stale_state", "tf215_adam",
                                         "tf215_legacy_adam", "tf215_lstm_saved_model",
                                         "tf215_mirrored", "tf219_keras3_adam", "tf219_lstm_export",
                                         "tf219_lstm_saved_model", "tf219_odd_names",
                                         "v1_partitioned", "v1_single"),
                         [](const auto& test) { return test.param; });

TEST(Variables, NamesAloneFindSlotsAndLeaveTrainabilityUnknown) {
  const TempFolder folder;
  const fs::path run = folder.CopyOf(Fixture("tf1_optimizers"));
  WriteBytes(run / "model.ckpt.meta", "not a graph");
  const auto model = OpenModel(run);
  EXPECT_THAT(model->description().problems,
              ElementsAre(FailsWith("model.ckpt.meta cannot be parsed")));
  EXPECT_EQ(MeaningOf(*model, "tower_a/kernel").trainable, std::nullopt);
  EXPECT_EQ(MeaningOf(*model, "tower_f/kernel/RMSProp_1").slot.str(), "mg");
  EXPECT_EQ(MeaningOf(*model, "tower_d/bias/ExponentialMovingAverage").role, Role::kMovingAverage);
  EXPECT_EQ(MeaningOf(*model, "train/beta1_power").role, Role::kCounter);
  EXPECT_THAT(PathsOf(*model), IsSupersetOf({"tower_i/kernel/m", "tower_a/kernel/v (2)",
                                             "tower_h/kernel/vr", "tower_j/bias/v"}));
}

TEST(Variables, Keras3WeightsUnderTheOptimizerAreWeights) {
  const auto model = OpenModel(Fixture("tf219_keras3_adam"));
  EXPECT_EQ(MeaningOf(*model, "optimizer/_trainable_variables/0/.ATTRIBUTES/VARIABLE_VALUE").role,
            Role::kWeight);
  EXPECT_THAT(PathsOf(*model),
              IsSupersetOf({"stem/kernel", "stem/kernel/m", "norm/moving_mean", "step"}));
  EXPECT_THAT(Summary::Of(*model).Sentence(),
              HasSubstr("Partial state of Adam, for 10 of 12 weights."));
}

TEST(Variables, EachKeras3OptimizerIsToldApart) {
  for (const auto& [save, optimizer, slots] :
       std::vector<std::tuple<std::string, std::string, std::vector<std::string>>>{
           {"adamw", "AdamW", {"m", "v"}},
           {"adafactor", "Adafactor", {"vr", "vc", "v"}},
           {"accumulating", "Adam", {"m", "v", "accumulated_gradient"}},
           {"renamed_rmsprop", "RMSProp", {"rms", "momentum"}},
           {"rmsprop", "RMSProp", {"rms"}},
           {"sgd", "SGD", {"momentum"}}}) {
    const auto model = OpenModel(Fixture("tf219_optimizers") / save);
    EXPECT_THAT(Summary::Of(*model).Sentence(),
                HasSubstr("Full state of " + optimizer + ", for 2 weights"));
    for (const std::string& slot : slots)
      EXPECT_THAT(PathsOf(*model), testing::Contains("biometrics/kernel/" + slot)) << save;
    EXPECT_THAT(Must(CheckModel(*model)), testing::IsEmpty()) << save;
  }
}

TEST(Variables, RepeatedNamesTakeTheirLayerFromTheKey) {
  EXPECT_THAT(PathsOf(*OpenModel(Fixture("tf219_lstm_saved_model"))),
              IsSupersetOf({"two_block_lstm/block1/lstm/cell/kernel", "two_block_lstm/head/kernel",
                            "two_block_lstm/input_scale"}));
}

TEST(Variables, PiecesOfASlotAreOneVariable) {
  const auto model = OpenModel(Fixture("tf1_partial_slots"));
  const VariableView view(*model);
  EXPECT_THAT(ValuesOf(model->stored(), "embedding/t_1/Adam"), testing::Contains("-"));
  EXPECT_THAT(ValuesOf(*view.checkpoint(), "embedding/m"), testing::Not(testing::Contains("-")));
  EXPECT_EQ(Summary::Of(*model).state(), OptimizerState::kFull);
}

TEST(Variables, AWeightStoredTwiceIsOneAndIsFetchedAsASessionUsesIt) {
  const auto model = OpenModel(Fixture("tf219_lstm_export"));
  EXPECT_EQ(model->variables().size(), 20);
  const VariableId scale =
      model->VariableOf(IdOf(model->stored(), "variables/0/.ATTRIBUTES/VARIABLE_VALUE"));
  EXPECT_EQ(model->FetchOf(scale), "two_block_lstm/input_scale_1/Read/ReadVariableOp");
  EXPECT_THAT(Summary::Of(*model).Sentence(), HasSubstr("stored twice"));
}

TEST(Variables, KeyedTablesJoinTheirPartitionsAndSlots) {
  EXPECT_THAT(PathsOf(*OpenModel(Fixture("keyed/tfra"))),
              IsSupersetOf({"imei_embedding/feature_processing_imei_embedding/v"}));
  EXPECT_THAT(PathsOf(*OpenModel(Fixture("tf215_hash_tables"))),
              IsSupersetOf({"counts", "unused", "vectors"}));
  const auto model = OpenModel(Fixture("keyed/broken_slots"));
  const std::string name = "feature_processing/imei_embedding/embedding_weights";
  const Variable& variable =
      model->variable(model->VariableOf(IdOf(model->stored(), name + "/part_1-freqs")));
  EXPECT_EQ(std::tuple(variable.table->name, variable.table->rows, variable.table->dim),
            std::tuple(name, 2332, 16));
  EXPECT_EQ(variable.tensors.size(), 18);
  EXPECT_EQ(variable.slots.size(), 2);
}

TEST(Variables, AGraphAloneOpensAsNamesAndShapes) {
  const TempFolder folder;
  for (const char* file : {"tf1_partitioned/model.ckpt-40.meta", "tf1_estimator/graph.pbtxt",
                           "tf215_lstm_saved_model/saved_model.pb"}) {
    const fs::path alone = folder / file;
    WriteBytes(alone, ReadBytes(Fixture(file)));
    const auto whole = Open(Fixture(file));
    const auto graph = Open(alone.parent_path());
    ASSERT_GT(graph->tensors().size(), 10) << file;
    for (const TensorInfo& tensor : graph->tensors()) {
      const TensorInfo& saved = whole->tensor(IdOf(*whole, tensor.key));
      EXPECT_EQ(std::tuple(tensor.dtype, tensor.shape, tensor.StoredElementCount()),
                std::tuple(saved.dtype, saved.shape, 0))
          << tensor.key;
    }
  }
}

TEST(Variables, SignaturesAreRead) {
  const auto model = OpenModel(Fixture("words/saved_model"));
  const Signature& signature = GraphOf(*model).value().signatures.at(1);
  EXPECT_EQ(signature.name, "serving_default");
  EXPECT_EQ(signature.inputs.at(0).shape, (Shape{-1, 10}));
}

TEST(Variables, NoNameEscapesAJavaLiteral) {
  EXPECT_EQ(JavaQuoted("\"); exit(); //\\u0022\né🙂"),
            R"("\"); exit(); //\\u0022\012\351\ud83d\ude42")");
}

}  // namespace
}  // namespace ckptscope::test
