#include <nlohmann/json.hpp>

#include "tests/support/bundle_builder.h"
#include "tests/support/ckpt.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

json TensorIn(const Result& result, const std::string& key) {
  const json all = json::parse(result.out);
  for (const json& tensor : all.at("tensors")) {
    if (tensor.at("key") == key) return tensor;
  }
  return nullptr;
}

TEST(Cli, LsListsKeysInNaturalOrder) {
  const Result table = Ckpt({"ls", Fixture("tf1_odd_names")});
  EXPECT_EQ(table.status, 0);
  EXPECT_LT(table.out.find("layer_2/w"), table.out.find("layer_10/w"));
  EXPECT_THAT(table.out, AllOf(HasSubstr(R"(line\nbreak         float32  [2, 3]  24 B)"),
                               HasSubstr("27 tensors")));
  const Result listed = Ckpt({"ls", Fixture("tf1_odd_names"), "--json"});
  EXPECT_EQ(json::parse(listed.out).at("prefix"),
            Fixture("tf1_odd_names/odd model.v1.ckpt").string());
  EXPECT_EQ(TensorIn(listed, "line\nbreak").at("shape"), json({2, 3}));
}

TEST(Cli, HostileNamesStayTextAndCanBeAskedFor) {
  const TempFolder folder;
  const std::string prefix =
      BundleBuilder().AddFloats("a\x1B[2J\xC2\x9B\xFF", {}, {5}).Write(folder / "m");
  for (const Result& result :
       {Ckpt({"ls", prefix}), Ckpt({"stats", prefix}), Ckpt({"ls", prefix, "--json"})}) {
    EXPECT_EQ(result.out.find_first_of("\x1B\x9B\xFF"), std::string::npos);
  }
  EXPECT_EQ(Ckpt({"cat", prefix, R"(a\x1b[2J\u009b\xff)"}).out, "5\n");
  EXPECT_EQ(
      Ckpt({"cat", prefix, json::parse(Ckpt({"ls", prefix, "--json"}).out)["tensors"][0]["key"]})
          .out,
      "5\n");
}

TEST(Cli, StatsGivesNullsAndExactIntegers) {
  const Result result = Ckpt({"stats", Fixture("tf219_dtypes"), "--json"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(TensorIn(result, "special/all_nan").at("nan"), 4);
  EXPECT_EQ(TensorIn(result, "special/all_nan").at("mean"), nullptr);
  EXPECT_EQ(TensorIn(result, "int/uint64").at("max").get<uint64_t>(), UINT64_MAX);
  EXPECT_EQ(TensorIn(result, "scalar/float32").at("p50"), 3.25);
  EXPECT_EQ(TensorIn(result, "string/items"), nullptr);
}

TEST(Cli, MatchSelectsOrRefuses) {
  const std::string run = Fixture("words/baseline");
  EXPECT_EQ(json::parse(Ckpt({"stats", run, "--match", "^head/(?!.*Adam)", "--json"}).out)
                .at("tensors")
                .size(),
            2);
  EXPECT_THAT(Ckpt({"stats", run, "--match", "nothing"}).err, HasSubstr("no tensor"));
  EXPECT_EQ(Ckpt({"stats", run, "--match", "("}).status, 2);
}

TEST(Cli, DriftAndDiffJoinTablesById) {
  const TempFolder folder;
  const std::string a = BundleBuilder()
                            .AddTable("t", {1, 2, 3}, 2, {1, 0, 0, 1, 5, 5}, {0, 0, 0})
                            .Write(folder / "a");
  const std::string b = BundleBuilder()
                            .AddTable("t", {4, 2, 1}, 2, {9, 9, 3, 5, 1, 0}, {0, 0, 0})
                            .Write(folder / "b");
  const json drift = json::parse(Ckpt({"drift", a, b, "t", "--json"}).out);
  const json table = json::parse(Ckpt({"diff", a, b, "--json"}).out).at("tables").at(0);
  for (const json& counts : {drift, table})
    EXPECT_EQ(json::array({counts.at("common"), counts.at("only_a"), counts.at("only_b")}),
              json::array({2, 1, 1}));
  EXPECT_EQ(drift.at("weights").at("unmoved"), 1);
  EXPECT_EQ(drift.at("weights").at("moved_most").at(0), json({{"id", "2"}, {"l2", 5}}));
  EXPECT_EQ(table.at("status"), "changed");
  EXPECT_EQ(table.at("max_abs"), 4);
  EXPECT_THAT(Ckpt({"drift", a, b, "t", "--align"}).out, HasSubstr("any data would align well"));
}

TEST(Cli, DriftNamesTheRowsThatAreNotFinite) {
  const TempFolder folder;
  const std::string a =
      BundleBuilder().AddTable("t", {4, 7}, 1, {1, 2}, {0, 0}).Write(folder / "a");
  const std::string b =
      BundleBuilder().AddTable("t", {7, 4}, 1, {NAN, 1}, {0, 0}).Write(folder / "b");
  EXPECT_EQ(
      json::parse(Ckpt({"drift", a, b, "t", "--json"}).out).at("weights").at("non_finite_ids"),
      json::array({"7"}));
  EXPECT_THAT(Ckpt({"drift", a, b, "t"}).out, testing::ContainsRegex("\n7 +not finite"));
}

TEST(Cli, ExplainsAWarmStartThatWouldFail) {
  const Result result = Ckpt({"warm-start", "explain", "--source", Fixture("words/baseline"),
                              "--target", Fixture("words/target"), "--rename", "encoder=text_tower",
                              "--match", "tower/embedding|sentiment_head/bias"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(
      result.out,
      AllOf(testing::ContainsRegex("text_tower/embedding +weight +loaded +encoder/embedding"),
            HasSubstr(R"(nothing for "sentiment_head/bias")")));
}

TEST(Cli, ListsManyTensorsInOrder) {
  const TempFolder folder;
  BundleBuilder builder;
  for (int i = 0; i < 1000; ++i) builder.AddFloats("w" + std::to_string(i), {}, {1});
  const auto tensors =
      nlohmann::json::parse(Ckpt({"ls", builder.Write(folder / "m"), "--json"}).out).at("tensors");
  ASSERT_EQ(tensors.size(), 1000);
  for (size_t i = 0; i < tensors.size(); ++i)
    ASSERT_EQ(tensors[i].at("key"), "w" + std::to_string(i));
}

TEST(Cli, RowsSaysThatWhatItPrintedIsCorrupt) {
  const TempFolder folder;
  const std::string prefix =
      BundleBuilder().AddFloats("w", {2, 2}, {1, 2, 3, 4}).Write(folder / "m");
  FlipBit(prefix + ".data-00000-of-00001", 0);
  const Result rows = Ckpt({"rows", prefix, "w", "--id", "1"});
  EXPECT_EQ(rows.status, 1);
  EXPECT_THAT(rows.err, HasSubstr("checksum"));
}

TEST(Cli, DamageGivesStatusOneExceptForLs) {
  const TempFolder folder;
  const std::string prefix =
      BundleBuilder().AddFloats("a", {}, {1}).AddFloats("b", {}, {2}).Write(folder / "m");
  FlipBit(prefix + ".data-00000-of-00001", 0);
  const Result stats = Ckpt({"stats", prefix, "--json"});
  EXPECT_EQ(stats.status, 1);
  EXPECT_EQ(TensorIn(stats, "a").at("error_kind"), "checksum");
  EXPECT_EQ(TensorIn(stats, "b").at("mean"), 2);
  EXPECT_EQ(Ckpt({"cat", prefix, "a"}).status, 1);
  fs::remove(prefix + ".data-00000-of-00001");
  EXPECT_EQ(Ckpt({"ls", prefix}).status, 0);
  EXPECT_THAT(Ckpt({"ls", prefix}).err, HasSubstr("is missing"));
}

TEST(Cli, CatPrintsRowsAndSlices) {
  const std::string dtypes = Fixture("tf219_dtypes");
  EXPECT_EQ(Ckpt({"cat", dtypes, "int/int8"}).out, "-128\t0\t1\n42\t126\t127\n");
  EXPECT_EQ(Ckpt({"cat", dtypes, "int/int8", "--slice", ":,1:"}).out, "0\t1\n126\t127\n");
  EXPECT_EQ(Ckpt({"cat", dtypes, "int/int8", "--slice", "-1,0"}).out, "42\n");
  EXPECT_EQ(json::parse(Ckpt({"cat", dtypes, "special/float32", "--slice", ":4", "--json"}).out)
                .at("values"),
            json({"NaN", "Inf", "-Inf", 0}));
  EXPECT_THAT(Ckpt({"cat", dtypes, "UINT1"}).err, HasSubstr("similar names: \"int/uint16\""));
  EXPECT_EQ(Ckpt({"cat", dtypes, "variant/iterator"}).status, 2);
}

TEST(Cli, CatNeverElides) {
  const TempFolder folder;
  const std::string prefix = BundleBuilder()
                                 .AddFloats("w", {70'001, 2}, std::vector<float>(140'002, 1))
                                 .Write(folder / "m");
  EXPECT_EQ(Ckpt({"cat", prefix, "w"}).out.size(), 4 * 70'001);
}

TEST(Cli, CatEndsItsJsonWhenAFileIsMissing) {
  const TempFolder folder;
  const std::string prefix = BundleBuilder().AddFloats("a", {}, {1}).Write(folder / "m");
  fs::remove(prefix + ".data-00000-of-00001");
  const Result result = Ckpt({"cat", prefix, "a", "--json"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(json::parse(result.out).at("error").get<std::string>(), HasSubstr("is missing"));
}

TEST(Cli, ExportsTheTrainableWeightsOfASavedModelOnce) {
  const TempFolder folder;
  const std::string model = Fixture("tf219_lstm_export");
  const json weight =
      TensorIn(Ckpt({"ls", model, "--json"}), "variables/1/.ATTRIBUTES/VARIABLE_VALUE");
  EXPECT_EQ(weight.at("name"), "two_block_lstm/kernel");
  EXPECT_EQ(weight.at("fetch"), "Variable_17/Read/ReadVariableOp");
  EXPECT_THAT(Ckpt({"ls", model, "--trainable", "--match", "^variables/1/", "--java"}).out,
              HasSubstr(R"(.fetch("two_block_lstm/kernel_)"));
  const Result result =
      Ckpt({"export", model, "--trainable", "--names", "-o", folder / "w.safetensors", "--json"});
  EXPECT_EQ(json::parse(result.out).at("arrays"), 12);
  EXPECT_THAT(ReadBytes(folder / "w.safetensors"), HasSubstr("two_block_lstm/kernel (3)"));
  EXPECT_THAT(
      Ckpt({"export", Fixture("tf1_stale_state"), "--trainable", "-o", folder / "x.npz"}).err,
      HasSubstr("do not record"));
}

TEST(Cli, LooksUpAnIdAndChecksATable) {
  const std::string run = Fixture("keyed/broken_slots");
  const json table = json::parse(Ckpt({"ls", run, "--json"}).out).at("tables").at(0);
  EXPECT_EQ(table.at("slots"), json({"m", "v"}));
  const json row = json::parse(Ckpt({"rows", run, table.at("name"), "--id", "729148473969219",
                                     "--neighbours", "2", "--json"})
                                   .out)
                       .at("rows")
                       .at(0);
  EXPECT_EQ(row.at("slots").at("m"), nullptr);
  EXPECT_EQ(row.at("slots").at("v").size(), 16);
  EXPECT_EQ(row.at("neighbours").size(), 2);
  EXPECT_EQ(Ckpt({"rows", run, table.at("name"), "--id", "-5"}).status, 1);
  const Result check = Ckpt({"check", run});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.out, HasSubstr("4 ids in the slot v but not in the weights"));
  EXPECT_EQ(Ckpt({"check", Fixture("words/baseline")}).status, 0);
}

TEST(Cli, UsageErrorsGiveStatusTwo) {
  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{}, {"list"}, {"ls"}, {"ls", "x", "--what"}, {"ls", "absent"}}) {
    const Result result = Ckpt(arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, Not(testing::IsEmpty()));
  }
  EXPECT_THAT(Ckpt({"cat", "--help"}).out,
              AllOf(HasSubstr("--slice PART"), HasSubstr("Examples:")));
}

TEST(Cli, WarmStartExplainsExportsAndAudits) {
  const TempFolder folder;
  const auto run = [](const char* command, const fs::path& target, std::vector<std::string> more) {
    more.insert(more.begin(), {"warm-start", command, "--source", Fixture("warm_start/source"),
                               "--target", target});
    return Ckpt(more);
  };
  const fs::path head5 = Fixture("warm_start/targets/head5");
  WriteBytes(folder / "s.json",
             "\xEF\xBB\xBF{\"vars_to_warm_start\": [\"global\", \"model/head/b.*s:0\"]}\r\n");
  const Result explained = run("explain", head5, {"--settings", folder / "s.json", "--json"});
  EXPECT_EQ(explained.status, 1);
  EXPECT_EQ(json::parse(explained.out).at("loaded"), json({{"global_step", "global_step"}}));
  EXPECT_EQ(json::parse(explained.out).at("errors").at(0).at("kind"), "shape");

  std::vector<std::string> to = {"--as", "checkpoint", "-o", folder / "warm"};
  EXPECT_THAT(run("export", head5, to).err, HasSubstr("--only-fitting"));
  to.emplace_back("--only-fitting");
  EXPECT_EQ(run("export", head5, to).status, 0);
  EXPECT_THAT(run("export", head5, to).err, HasSubstr("--force"));
  to.insert(to.end(), {"--force", "--rename", "modle=model"});
  EXPECT_THAT(run("export", head5, to).err, HasSubstr("pairs no variable"));

  EXPECT_EQ(run("audit", folder / "warm", {"--exclude", "head"}).status, 0);
  const Result audited = run("audit", folder / "warm", {"--exclude", "head|embedding"});
  EXPECT_EQ(audited.status, 1);
  EXPECT_THAT(audited.out, HasSubstr("1 variable did not match the plan"));
}

TEST(Cli, DiffSuitsCI) {
  const auto diff = [](std::vector<std::string> more) {
    more.insert(more.begin(),
                {"diff", Fixture("tf1_ctr_run/model.ckpt-150"), Fixture("tf1_ctr_run")});
    return Ckpt(more);
  };
  EXPECT_EQ(diff({"--match", "pos_dense/kernel$", "--tolerance", "1e-9"}).status, 1);
  const Result tolerated = diff({"--match", "pos_dense/kernel$", "--tolerance", "9", "--json"});
  EXPECT_EQ(tolerated.status, 0);
  EXPECT_EQ(TensorIn(tolerated, "pos_dense/kernel").at("status"), "changed");
  EXPECT_EQ(diff({"--match", "typo"}).status, 2);
  const Result quick =
      Ckpt({"diff", Fixture("tf1_ctr_run"), Fixture("tf1_ctr_run"), "--quick", "--json"});
  EXPECT_EQ(quick.status, 0);
  EXPECT_THAT(quick.out, AllOf(HasSubstr("same_checksum"), Not(HasSubstr("identical"))));
}

TEST(Cli, HistoryKeepsToOneRun) {
  const TempFolder folder;
  for (const char* name : {"model-1", "other-2", "model-3"})
    BundleBuilder().AddFloats("w", {1}, {1}).Write(folder / name);
  WriteBytes(folder / "checkpoint", "model_checkpoint_path: \"model-3\"\n");
  const Result history = Ckpt({"history", folder / ""});
  EXPECT_THAT(history.out, AllOf(HasSubstr("in 2 saves"), Not(HasSubstr("other-2"))));
  EXPECT_THAT(history.err, HasSubstr("several runs"));
}

TEST(Cli, HistoryNamesTheFirstBadSave) {
  const Result history = Ckpt({"history", Fixture("tf1_ctr_diverged"), "--json"});
  EXPECT_EQ(history.status, 1);
  EXPECT_EQ(json::parse(history.out).at("first_bad").at("variable"), "pos_dense/kernel");
  EXPECT_EQ(Ckpt({"history", Fixture("tf1_ctr_run")}).status, 0);
}

}  // namespace
}  // namespace ckptscope::test
