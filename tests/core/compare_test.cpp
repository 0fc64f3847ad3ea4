#include <random>

#include <nlohmann/json.hpp>

#include "core/compare/cell_differences.h"
#include "core/compare/drift.h"
#include "core/compare/report.h"
#include "core/compare/rollup.h"
#include "core/compare/slot_comparison.h"
#include "core/edit/computed/computed.h"
#include "core/embeddings/row_table.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using enum PairStatus;
using nlohmann::json;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

const std::string kTable = "feature_processing/imei_embedding/embedding_weights";

absl::StatusOr<Comparison> TryComparing(const fs::path& a, const fs::path& b,
                                        const Pairing& pairing) {
  const auto open = [](const fs::path& path) {
    return std::make_shared<const Inventory>(OpenModel(path), Inventory::Coverage::kEveryKey);
  };
  return Comparison::Of(open(a), open(b), pairing);
}

Comparison Comparing(const fs::path& a, const fs::path& b, const Pairing& pairing = {}) {
  return Must(TryComparing(a, b, pairing));
}

std::map<std::string, PairStatus> StatusesOf(const Comparison& comparison, bool reads = true) {
  std::map<std::string, PairStatus> statuses;
  for (size_t pair = 0; pair < comparison.pairs().size(); ++pair)
    statuses[comparison.ItemOf(pair).key] =
        (reads ? comparison.CompareValues(pair, {}) : comparison.CompareByChecksum(pair)).status;
  return statuses;
}

PairOutcome OutcomeOf(const Comparison& comparison, const std::string& key) {
  return comparison.CompareValues(comparison.a().FindKey(key).value(), {});
}

TEST(Comparison, TellsEveryKindOfDifference) {
  const TempFolder folder;
  BundleBuilder a;
  BundleBuilder b;
  a.AddFloats("zero", {1}, {0})
      .AddFloats("nan", {2}, {NAN, 1})
      .AddFloats("grown", {1, 2}, {3, 4})
      .AddFloats("cast", {1}, {2});
  b.AddFloats("zero", {1}, {-0.0F})
      .AddFloats("nan", {2}, {NAN, 1})
      .AddFloats("grown", {2, 1}, {5, 9})
      .Add("cast", DType::kFloat64, {1}, BytesOf<double>({2.5}));
  a.AddFloats("sliced", {2}, {1, 2})
      .AddFloats("gone", {}, {1})
      .AddStrings("text", {1}, {"a"})
      .AddFloats("went_bad", {2}, {1, 2});
  b.AddSlice("sliced", {2}, {{0, 1}}, {1})
      .AddSlice("sliced", {2}, {{1, 1}}, {2})
      .AddFloats("new", {}, {1})
      .AddStrings("text", {1}, {"b"})
      .AddFloats("went_bad", {2}, {1, INFINITY});
  const Comparison comparison = Comparing(a.Write(folder / "a"), b.Write(folder / "b"));
  EXPECT_THAT(
      StatusesOf(comparison),
      ElementsAre(Pair("cast", kDType), Pair("gone", kOnlyA), Pair("grown", kShape),
                  Pair("nan", kIdentical), Pair("new", kOnlyB), Pair("sliced", kIdentical),
                  Pair("text", kChanged), Pair("went_bad", kChanged), Pair("zero", kChanged)));
  EXPECT_THAT(StatusesOf(comparison, false),
              testing::IsSupersetOf(
                  {Pair("nan", kSameChecksum), Pair("sliced", kUnknown), Pair("zero", kChanged)}));
  EXPECT_EQ(OutcomeOf(comparison, "cast").difference->max_abs, 0.5);
  EXPECT_EQ(OutcomeOf(comparison, "grown").difference->max_abs, 2);
  EXPECT_TRUE(OutcomeOf(comparison, "zero").Passes(0));
  EXPECT_FALSE(OutcomeOf(comparison, "went_bad").Passes(1e9));
  EXPECT_FALSE(OutcomeOf(comparison, "text").Passes(1e9));
}

TEST(Comparison, FindsOneFlippedBitThatTheChecksumsHide) {
  const TempFolder folder;
  const fs::path copy = folder.CopyOf(Fixture("tf1_ctr_run"));
  FlipBit(copy / "model.ckpt-200.data-00000-of-00001", 5000);
  const Comparison comparison = Comparing(Fixture("tf1_ctr_run"), copy);
  EXPECT_THAT(StatusesOf(comparison, false),
              testing::AllOf(testing::SizeIs(comparison.a().model().stored().tensors().size()),
                             Each(Pair(testing::_, kSameChecksum))));
  EXPECT_THAT(StatusesOf(comparison), Contains(Pair(testing::_, kUnreadable)).Times(1));
}

TEST(Comparison, SumsEveryLengthAndAlignment) {
  const std::vector<float> values = {0,  1, -2, 3, 5, 8, -13, 21, 34, 55,
                                     89, 1, 2,  3, 4, 5, 6,   7,  8,  9};
  const std::string bytes = "x" + BytesOf(values);
  for (size_t count = 1; count < values.size(); ++count) {
    for (const size_t shift : {0, 1}) {
      Difference fast;
      const auto run = std::as_bytes(std::span(bytes)).subspan(1);
      fast.Add(DType::kFloat32, run.first(4 * count), DType::kFloat32,
               run.subspan(4 * shift, 4 * count));
      Difference plain;
      const std::vector<double> doubles(values.begin(), values.end());
      plain.Add(std::span(doubles).first(count), std::span(doubles).subspan(shift, count));
      EXPECT_EQ(std::tuple(fast.compared, fast.max_abs, fast.squares_of_b, fast.RelativeL2(),
                           fast.Cosine()),
                std::tuple(plain.compared, plain.max_abs, plain.squares_of_b, plain.RelativeL2(),
                           plain.Cosine()));
    }
  }
}

TEST(Comparison, PairsGuessedSlotsOfOtherNamesByTheirKeys) {
  const auto named = Must(Model::OpenPath(Fixture("keras/model.keras")));
  Description description = named->description();
  for (Meaning& meaning : description.meanings) {
    if (meaning.slot == "v") meaning.slot = "slot_1";
  }
  const auto unnamed =
      std::make_shared<const Model>(named->save(), description, named->shared_stored());
  const Comparison comparison =
      Must(Comparison::Of(std::make_shared<const Inventory>(named),
                          std::make_shared<const Inventory>(unnamed), {.by = PairBy::kAuto}));
  EXPECT_THAT(StatusesOf(comparison), Each(Pair(testing::_, kIdentical)));
}

TEST(Comparison, SeesEveryKeyAsItself) {
  for (const char* name :
       {"tf219_lstm_export", "tf215_iterator", "tf219_dtypes", "tf1_partial_slots", "v1_sharded"}) {
    const auto statuses = StatusesOf(Comparing(Fixture(name), Fixture(name)));
    EXPECT_EQ(statuses.size(), Open(Fixture(name))->tensors().size()) << name;
    EXPECT_THAT(statuses, Each(Pair(testing::_, kIdentical))) << name;
  }
}

TEST(Comparison, PairsByNameAndThroughRenames) {
  const Comparison by_name =
      Comparing(Fixture("tf215_adam"), Fixture("tf219_keras3_adam"), {PairBy::kAuto});
  for (const char* path : {"stem/kernel", "stem/kernel/v"})
    EXPECT_EQ(by_name.b()[by_name.pairs()[by_name.a().FindPath(path).value()].b.value()].path,
              path);
  const fs::path source = Fixture("warm_start/source");
  const auto moved =
      StatusesOf(Comparing(source, source, {.renames = {{"model/dense", "model/dense_1"}}}));
  EXPECT_EQ(moved.at("model/dense_1/kernel"), kOnlyA);
  EXPECT_THAT(TryComparing(source, source, {.renames = {{"typo", "model"}}}).status(),
              FailsWith("pairs nothing"));
}

TEST(Comparison, JoinsTablesWhateverTheirOrder) {
  EXPECT_THAT(StatusesOf(Comparing(Fixture("keyed/stage2"), Fixture("keyed/stage2_repartitioned"))),
              testing::AllOf(Contains(Pair("global_step", kIdentical)),
                             testing::SizeIs(testing::Gt(3)), Each(Pair(testing::_, kIdentical))));
  const TempFolder folder;
  const auto table = [&](const char* name, const std::vector<int64_t>& ids,
                         const std::vector<int64_t>& versions) {
    return BundleBuilder()
        .AddTable("t", ids, 1, {static_cast<float>(ids[0]), static_cast<float>(ids[1])}, versions)
        .Write(folder / name);
  };
  const fs::path a = table("a", {1, 2}, {7, 8});
  EXPECT_EQ(StatusesOf(Comparing(a, table("b", {2, 1}, {8, 7}))).at("t"), kIdentical);
  EXPECT_EQ(StatusesOf(Comparing(a, table("c", {2, 1}, {7, 8}))).at("t"), kChanged);
  EXPECT_FALSE(OutcomeOf(Comparing(a, table("d", {1, 3}, {7, 8})), "t").Passes(1e9));
}

TEST(Comparison, MeasuresTheRowThatARestoreKeepsOfARepeatedId) {
  const TempFolder folder;
  const PairOutcome outcome = OutcomeOf(
      Comparing(BundleBuilder().AddTable("t", {1}, 1, {5}, {0}).Write(folder / "a"),
                BundleBuilder().AddTable("t", {1, 1}, 1, {5, 7}, {0, 0}).Write(folder / "b")),
      "t");
  EXPECT_EQ(outcome.difference->max_abs, 2);
  EXPECT_EQ(outcome.rows.value().only_b, 1);
}

TEST(Comparison, ReportsNamesAsText) {
  const TempFolder folder;
  const Comparison comparison =
      Comparing(BundleBuilder().AddFloats("=a,\"b", {1}, {1}).Write(folder / "a"),
                BundleBuilder().AddFloats("=a,\"b", {1}, {3}).Write(folder / "b"));
  const std::vector<size_t> pairs = {0};
  const std::vector outcomes = {comparison.CompareValues(0, {})};
  ASSERT_EQ(SaveReportAs(comparison, pairs, outcomes, folder / "r.csv"), absl::OkStatus());
  EXPECT_THAT(ReadBytes(folder / "r.csv"), HasSubstr(R"("'=a,""b",weight,changed,2,2,1,,,)"));
  ASSERT_EQ(SaveReportAs(comparison, pairs, outcomes, folder / "r.json"), absl::OkStatus());
  EXPECT_EQ(json::parse(ReadBytes(folder / "r.json")).at("tensors").at(0).at("max_abs"), 2);
}

TEST(CellDifferences, ComeLargestFirst) {
  const TensorHandle a = FromValues(DType::kFloat32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const TensorHandle b = FromValues(DType::kFloat64, {3, 2}, {1, 9, NAN, 4, 0, 0});
  std::vector<Index> places;
  for (const CellChange& change : Must(FindLargestChanges(a, b, 5, {})))
    places.push_back(change.index);
  EXPECT_THAT(places, ElementsAre(Index{1, 0}, Index{0, 1}, Index{1, 1}));
  const Density density = Must(ComputeDensity(a, b, {}));
  EXPECT_EQ(density.range, (Interval{1, 9}));
  EXPECT_EQ(density.counts.at((95 * Density::kBins) + 12), 1);
  EXPECT_THAT(ValuesOf(*Assemble({{"d", Subtracted(b, a)}}), "d"),
              ElementsAre("0", "7", "NaN", "-1"));
}

RowTable TableOfPair(const Comparison& comparison, const std::string& key) {
  const size_t pair = comparison.a().FindKey(key).value();
  const RowJoin join = Must(JoinRowsOf(comparison, pair, nullptr, {}));
  const RowSet set = Must(RowSet::Of(comparison, pair, join, std::nullopt, RowSet::kAllRows, {}));
  return Must(MeasureRows(std::make_shared<const RowSet>(set), {}));
}

TEST(Drift, GivesTheFiguresOfTheSimulation) {
  const json truth =
      json::parse(ReadBytes(Fixture("keyed/truth.json"))).at("compare").at("tables").at(kTable);
  const Comparison comparison =
      Comparing(Fixture("keyed/baseline"), Fixture("keyed/stage2_repartitioned"));
  const RowJoin join =
      Must(JoinRowsOf(comparison, comparison.a().FindKey(kTable).value(), nullptr, {}));
  EXPECT_EQ(join.only_a(), truth.at("only_in_a").at("count").get<int64_t>());
  EXPECT_EQ(join.only_b(), truth.at("only_in_b").at("count").get<int64_t>());
  const Drift drift = Must(MeasureDrift(join, {}));
  EXPECT_NEAR(drift.MeanL2(), truth.at("weights").at("mean_l2").get<double>(), 1e-9);
  EXPECT_NEAR(drift.MeanCosine(), truth.at("weights").at("mean_cosine").get<double>(), 1e-9);
  const RowTable table = TableOfPair(comparison, kTable);
  EXPECT_EQ(std::ranges::count(table.Find("presence")->groups, 2), join.only_b());
  EXPECT_THAT(table.Find("age_b")->numbers, testing::Each(testing::Not(testing::Gt(200))));
}

TEST(Drift, JoinsByToken) {
  const TempFolder folder;
  const Comparison comparison =
      Comparing(BundleBuilder().AddFloats("w", {3, 1}, {1, 2, 3}).Write(folder / "a"),
                BundleBuilder().AddFloats("w", {3, 1}, {3, 9, 1.5}).Write(folder / "b"));
  const VocabularyMap vocabulary(SplitLines("ash\nelm\nfir"), SplitLines("fir\noak\nash"));
  const RowJoin join = Must(JoinRowsOf(comparison, 0, &vocabulary, {}));
  EXPECT_TRUE(join.IsOnlyInA(1));
  EXPECT_EQ(join.only_a(), 1);
  EXPECT_EQ(Must(MeasureDrift(join, {})).MeanL2(), 0.25);
  const VocabularyMap with_a_bucket(SplitLines("ash\nelm"), SplitLines("elm\nash"));
  EXPECT_EQ(Must(JoinRowsOf(comparison, 0, &with_a_bucket, {})).PartnerOf(2), 2);
}

TEST(Drift, DoesNotCallNoiseRotated) {
  const TempFolder folder;
  const auto noise = [&](const char* name, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> values(size_t{200} * 64);
    for (float& value : values) value = std::normal_distribution<float>()(random);
    return BundleBuilder().AddFloats("w", {200, 64}, values).Write(folder / name);
  };
  const Comparison comparison = Comparing(noise("a", 1), noise("b", 2));
  EXPECT_FALSE(Must(LooksRotated(Must(JoinRowsOf(comparison, 0, nullptr, {})))));
}

TEST(Comparison, NoToleranceHidesAnotherId) {
  const TempFolder folder;
  const auto save = [&](const char* name, int64_t id, const std::vector<int64_t>& filtered) {
    return BundleBuilder()
        .Add("id", DType::kInt64, {}, BytesOf<int64_t>({(int64_t{1} << 60) + id}))
        .AddTable("t", {1}, 1, {1}, {0})
        .Add("t-keys_filtered", DType::kInt64, {2}, BytesOf(filtered))
        .Add("t-freqs_filtered", DType::kInt64, {2}, BytesOf<int64_t>({1, 2}))
        .Write(folder / name);
  };
  const fs::path a = save("a", 0, {7, 8});
  const Comparison other_ids = Comparing(a, save("b", 100, {7, 9}));
  EXPECT_EQ(OutcomeOf(other_ids, "id").difference->max_abs, 100);
  EXPECT_FALSE(OutcomeOf(other_ids, "t").Passes(1));
  EXPECT_EQ(OutcomeOf(Comparing(a, save("c", 0, {8, 7})), "t").status, kChanged);
}

TEST(Slots, AreCorrectedByTheirOwnRunAndJoinedById) {
  const TempFolder folder;
  const auto save = [&](const char* name, float steps, const std::vector<int64_t>& slot_ids,
                        const std::vector<float>& m) {
    BundleBuilder builder;
    builder.AddTable("t", {1, 2}, 1, {1, 2}, {0, 0})
        .AddTable("t/Adam", slot_ids, 1, m, {0, 0})
        .AddTable("t/Adam_1", {1, 2}, 1, {4, 4}, {0, 0});
    return builder.AddFloats("beta2_power", {}, {std::pow(0.999F, steps + 1)}).Write(folder / name);
  };
  const fs::path a = save("a", 1, {2, 1}, {6, 2});
  const Comparison comparison = Comparing(a, save("b", 20000, {1, 3}, {2, 6}));
  const size_t table = comparison.a().FindKey("t").value();
  const RowTable rows = TableOfPair(comparison, "t");
  EXPECT_NEAR(rows.Find("update_a")->numbers[0], (2 / 0.1) / std::sqrt(4 / 0.001), 1e-6);
  EXPECT_NEAR(rows.Find("update_b")->numbers[0], 1, 1e-6);
  EXPECT_EQ(rows.TextOf(1, *rows.Find("m_b"), Precision::kExact), "");
  EXPECT_EQ(
      Must(CompareSlots(comparison, {&table, 1})).front().remark,
      "in B the slot lacks 1 id of the weights; in B the slot has 1 id that the weights lack");
  EXPECT_EQ(
      Must(CompareSlots(Comparing(a, save("c", 1, {1, 2}, {0, 0})), {&table, 1})).front().remark,
      "reset in B");
}

}  // namespace
}  // namespace ckptscope::test
