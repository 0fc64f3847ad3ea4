// The slots, counters and other state of optimizers and libraries, and what edits do with them.

#include <nlohmann/json.hpp>

#include "tests/support/bundle_builder.h"
#include "tests/support/ckpt.h"
#include "tests/support/files.h"
#include "tests/support/json_output.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Roles : public testing::Test {
 protected:
  // Returns the notes.
  std::string Edit(const std::string& fixture, std::vector<std::string> steps) const {
    steps.insert(steps.begin(), {"edit", Fixture(fixture), "-o", out, "--force"});
    return CkptJson(steps).at("notes").dump();
  }
  static nlohmann::json Listed(const fs::path& path, const std::string& key) {
    return EntryWith(CkptJson({"ls", path}).at("tensors"), "key", key);
  }
  std::vector<std::string> Written(const std::string& path) const {
    return ValuesOf(*Open(out),
                    path + (Open(out)->Find(path) ? "" : "/.ATTRIBUTES/VARIABLE_VALUE"));
  }

  TempFolder folder;
  fs::path out = folder / "out/model";
};

TEST_F(Roles, RecommendersAddonsHasOneTableWithItsSlots) {
  for (const std::string name : {"tf1_adam", "tf1_keras_adam", "tf1_short", "tf1_momentum",
                                 "keras2_adam", "keras2_legacy_adam"}) {
    SCOPED_TRACE(name);
    const auto tables = CkptJson({"ls", Fixture("tables/tfra_" + name)}).at("tables");
    ASSERT_EQ(tables.size(), 1);
    EXPECT_EQ(tables[0].at("rows"), 7);
    EXPECT_EQ(tables[0].at("partitions"), 2);
    EXPECT_EQ(tables[0].at("slots").dump(),
              name == "tf1_momentum" ? R"(["momentum"])" : R"(["m","v"])");
    Edit("tables/tfra_" + name, {"--evict-l2", "0.001"});
    const auto written = OpenModel(out);
    for (const Variable& variable : written->variables()) {
      if (variable.table != nullptr) {
        EXPECT_EQ(variable.table->rows, 7) << variable.table->name;
      }
    }
  }
}

TEST_F(Roles, RenamingAnObjectTakesEveryShardAlong) {
  Edit("tables/tfra_keras2_adam", {"--rename", "model=net"});
  const auto table = CkptJson({"ls", out}).at("tables").at(0);
  EXPECT_THAT(table.at("name").get<std::string>(), testing::StartsWith("net/"));
  EXPECT_EQ(table.at("rows"), 7);
}

TEST_F(Roles, DeepRecSlotsMayRepeatTheScope) {
  Edit("tables/deeprec_scoped", {"--evict-l2", "0.6"});
  EXPECT_EQ(Written("dnn/emb-keys").size(), 6);
  EXPECT_EQ(Written("dnn/dnn/emb/Adagrad-keys"), Written("dnn/emb-keys"));
}

TEST_F(Roles, ASlotTableWithoutItsTableIsNeverEvicted) {
  const fs::path input = BundleBuilder()
                             .AddTable("emb", {1, 2}, 1, {0, 5}, {0, 0})
                             .AddTable("lost/Adam", {1, 2}, 1, {0, 0}, {0, 0})
                             .Write(folder / "in");
  EXPECT_THAT(Edit(input, {"--evict-l2", "1"}), HasSubstr("is a slot whose table is not known"));
  EXPECT_THAT(Written("emb-keys"), ElementsAre("2"));
  EXPECT_THAT(Written("lost/Adam-keys"), ElementsAre("1", "2"));
}

// One shard of two ids.
BundleBuilder& AddShard(BundleBuilder& bundle, const std::string& name, float value) {
  return bundle
      .Add(name + "_mht_1of1-keys", DType::kInt64, {2}, BytesOf(std::vector<int64_t>{1, 2}))
      .AddFloats(name + "_mht_1of1-values", {2, 1}, {value, value});
}

TEST_F(Roles, WeightsWithTheNameOfASlotOutliveTheOptimizer) {
  BundleBuilder bundle;
  bundle.AddFloats("w", {1}, {1}).AddFloats("w/Adagrad", {1}, {1});
  Edit(AddShard(bundle, "linear/wide_linear", 1).Write(folder / "in"), {"--strip-optimizer"});
  EXPECT_THAT(Written("linear/wide_linear_mht_1of1-values"), ElementsAre("1", "1"));
}

TEST_F(Roles, TheSlotOfAnUnknownOptimizerFollowsItsTable) {
  BundleBuilder bundle;
  AddShard(bundle, "emb/emb", 1).AddTable("ev", {1, 2}, 1, {1, 1}, {0, 0});
  AddShard(bundle, "ms/emb_Mine_ms", 0).AddTable("train/ev/Mine", {1, 2}, 1, {0, 0}, {0, 0});
  const fs::path input = bundle.Write(folder / "in");
  Edit(input, {"--evict-l2", "0.1"});
  EXPECT_THAT(Written("ms/emb_Mine_ms_mht_1of1-keys"), ElementsAre("1", "2"));
  EXPECT_THAT(Written("train/ev/Mine-keys"), ElementsAre("1", "2"));
  EXPECT_THAT(Edit(input, {"--strip-optimizer"}), HasSubstr("count as slots by their names alone"));
}

TEST_F(Roles, SaysWhenADropLeavesAGapAmongTheSlots) {
  EXPECT_THAT(Edit("optimizers/keras3_nadam", {"--drop", "d0/"}),
              HasSubstr("keep their old position in the optimizer's list"));
}

TEST_F(Roles, AdamAsyncsPowersAreCounters) {
  Edit("tables/deeprec_adam_async", {"--reset-optimizer"});
  EXPECT_EQ(Listed(out, "emb/AdamAsync_2").at("role"), "counter");
  EXPECT_THAT(Written("emb/AdamAsync_2"), ElementsAre("0.9"));
  EXPECT_THAT(Written("w/AdamAsync_3"), ElementsAre("0.999"));
  Edit("tables/deeprec_adam_async", {"--strip-optimizer"});
  EXPECT_THAT(Ckpt({"ls", out}).out, testing::Not(HasSubstr("AdamAsync")));
}

TEST_F(Roles, ACopyOfTheWeightsIsResetToTheWeights) {
  Edit("optimizers/keras3_schedule_free", {"--reset-optimizer"});
  EXPECT_EQ(Written("optimizer/_variables/2"), Written("optimizer/_trainable_variables/0"));
  const std::string kernel = "model/layer_with_weights-0/kernel";
  Edit("optimizers/addons_lookahead", {"--reset-optimizer"});
  EXPECT_EQ(Written(kernel + "/.OPTIMIZER_SLOT/optimizer/slow"), Written(kernel));
  EXPECT_THAT(Edit("optimizers/addons_lookahead", {"--set", "d0/kernel=1"}),
              HasSubstr("keeps its own copy of d0/kernel"));
}

TEST_F(Roles, AnUnknownInitialValueIsNeverAssumedInSilence) {
  const fs::path input =
      BundleBuilder()
          .AddFloats("w/.ATTRIBUTES/VARIABLE_VALUE", {1}, {1})
          .AddFloats("w/.OPTIMIZER_SLOT/opt/anchor/.ATTRIBUTES/VARIABLE_VALUE", {1}, {1})
          .Write(folder / "in");
  EXPECT_THAT(Edit(input, {"--reset-optimizer"}),
              HasSubstr("initial values of w/anchor are not known"));
}

TEST_F(Roles, TheGraphShowsAnAverageWhateverItsName) {
  Edit("optimizers/tf1_named_average", {"--use-averages", "--strip-optimizer"});
  EXPECT_EQ(Written("d0/kernel"), Written("d0/kernel/EMA"));
}

TEST_F(Roles, SlotsOutsideTheListsAreResizedWithTheirWeights) {
  Edit("optimizers/keras3_muon", {"--resize", "net/d0/kernel=6"});

  EXPECT_EQ(Listed(out, "/_variables/2/").at("shape").dump(), "[6,5]");
  Edit("optimizers/keras3_adafactor_ema", {"--resize", "net/d0/kernel=6"});
  EXPECT_EQ(Listed(out, "/_variables/8/").at("shape").dump(), "[6]");
  EXPECT_EQ(Listed(out, "/_variables/10/").at("shape").dump(), "[6,5]");
}

TEST_F(Roles, NadamsCacheIsReset) {
  Edit("optimizers/legacy_nadam", {"--reset-optimizer"});
  EXPECT_THAT(Written("optimizer/momentum_cache"), ElementsAre("1"));
  EXPECT_THAT(Ckpt({"ls", out}).out, HasSubstr("legacy layout"));
}

TEST_F(Roles, SonnetsStatisticsAndSlots) {
  const fs::path sonnet = Fixture("tf219_networks/sonnet");
  for (const char* part : {"mean/_counter", "mean/_hidden", "variance/average"})
    EXPECT_EQ(Listed(sonnet, part).at("role"), "moving_statistic") << part;
  EXPECT_EQ(Listed(sonnet, "optimizer/v/0").at("slot_of"), "linear/w/.ATTRIBUTES/VARIABLE_VALUE");
  Edit(sonnet, {"--reset-optimizer"});
  EXPECT_THAT(Written("optimizer/step"), ElementsAre("0"));
}

TEST_F(Roles, AnAgentsBufferAndTargetNetworkAreNoFault) {
  const fs::path last = Fixture("tf219_networks/agent-2");
  EXPECT_EQ(CkptJson({"check", last}).at("findings").dump(), "[]");
  CkptJson({"average", Fixture("tf219_networks/agent-1"), last, "-o", out});
  EXPECT_EQ(Written("replay_buffer/_data_table/_storage/observation"),
            std::vector<std::string>(20, "3"));
  EXPECT_EQ(CkptJson({"history", last}).at("checkpoints").at(1).at("global_step"), 300);
}

TEST_F(Roles, KeysAloneShowSlots) {
  fs::copy(Fixture("optimizers/legacy_adamax.index"), folder / "bare.index");
  EXPECT_EQ(Listed(folder / "bare", "0/kernel/.OPTIMIZER_SLOT/optimizer/m").at("slot_of"),
            "model/layer_with_weights-0/kernel/.ATTRIBUTES/VARIABLE_VALUE");
}

TEST_F(Roles, AScalarWeightIsAveraged) {
  const auto save = [&](const char* name, float value) {
    return BundleBuilder()
        .AddFloats("t", {}, {value})
        .AddFloats("t/Adam", {}, {0})
        .AddFloats("t/Adam_1", {}, {0})
        .AddFloats("rate", {}, {value})
        .AddFloats("w", {1}, {value})
        .Write(folder / name)
        .string();
  };
  EXPECT_THAT(CkptJson({"average", save("a", 1), save("b", 3), "-o", out}).at("notes").dump(),
              HasSubstr("values of rate also come from the last save"));
  EXPECT_THAT(Written("t"), ElementsAre("2"));
  EXPECT_THAT(Written("rate"), ElementsAre("3"));
}

TEST_F(Roles, StepsFollowOnlyFromPowersThatAgree) {
  const auto trained = [] {
    BundleBuilder bundle;
    for (const char* key : {"w", "w/Adam", "w/Adam_1"}) bundle.AddFloats(key, {1}, {1});
    return bundle;
  };
  const fs::path target = trained()
                              .Add("Adam/iter", DType::kInt64, {}, BytesOf(std::vector<int64_t>{0}))
                              .Write(folder / "target");
  const auto carry = [&](float first, float second) {
    const fs::path source = trained()
                                .AddFloats("beta1_power", {}, {first})
                                .AddFloats("beta2_power", {}, {second})
                                .Write(folder / "source");
    return Ckpt({"warm-start", "export", "--source", source, "--target", target, "--with-optimizer",
                 "--as", "checkpoint", "-o", out, "--force"})
        .err;
  };
  carry(0.729F, 0.997003F);
  EXPECT_THAT(Written("Adam/iter"), ElementsAre("2"));
  EXPECT_THAT(carry(0.125F, 0.729F), HasSubstr("nothing for \"Adam/iter\""));
}

TEST_F(Roles, CountersThatLostTheirSlotsAreNamed) {
  EXPECT_THAT(Edit("tf1_ctr_run", {"--drop", "Adam"}), HasSubstr("beta1_power"));
  EXPECT_EQ(EntryWith(CkptJson({"check", out}).at("findings"), "kind", "counters_without_slots")
                .at("severity"),
            "warning");
  EXPECT_THAT(Edit("tf1_ctr_run", {"--set-step", "0"}), HasSubstr("beta1_power and beta2_power"));
}

TEST_F(Roles, ADroppedLayerLeavesAGapUnlessItIsTheLast) {
  EXPECT_THAT(Edit("tf219_networks/named", {"--drop", "/a/"}),
              HasSubstr("keep their old position"));
  EXPECT_EQ(Edit("tf219_networks/named", {"--drop", "/b/"}).find("position"), std::string::npos);
}

}  // namespace
}  // namespace ckptscope::test
