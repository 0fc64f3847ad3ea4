#include <cmath>

#include <gmock/gmock.h>

#include "core/base/parallel.h"
#include "core/compare/drift.h"
#include "core/embeddings/row_map.h"
#include "core/embeddings/row_queries.h"
#include "core/embeddings/row_trails.h"
#include "tests/support/catalogue.h"
#include "tests/support/ckpt.h"
#include "tests/support/json_output.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Mapping2d : public testing::Test {
 protected:
  RowSet SetOf(const std::vector<float>& values, int64_t width) const {
    const Shape shape = {std::ssize(values) / width, width};
    return RowSet::Of(OpenModel(BundleBuilder().AddFloats("w", shape, values).Write(folder / "m")),
                      {});
  }

  // How many of the first `count` rows have a row of their own kind nearest to them on the map.
  static int64_t CountBesideTheirKind(std::span<const MapPoint> places, int64_t count) {
    int64_t right = 0;
    for (int64_t row = 0; row < count; ++row) {
      std::pair<double, int64_t> nearest(HUGE_VAL, 0);
      for (int64_t other = 0; other < count; ++other) {
        const double distance =
            std::hypot(places[row].x - places[other].x, places[row].y - places[other].y);
        if (other != row && distance < nearest.first) nearest = {distance, other};
      }
      right += nearest.second % Catalogue::kKinds == row % Catalogue::kKinds ? 1 : 0;
    }
    return right;
  }

  TempFolder folder;
};

TEST_F(Mapping2d, UmapSeparatesClustersAlsoWhenItLaysOutASample) {
  const RowSet set = SetOf(Catalogue().values, Catalogue::kWidth);
  for (const int64_t most : {600, 200}) {
    const RowMap map = Must(MapRows(set, {.most_laid_out = most}));
    EXPECT_EQ(map.laid_out, most);
    EXPECT_EQ(CountBesideTheirKind(map.places[0], 600), 600);
  }
}

TEST_F(Mapping2d, DependsOnTheSeedAndNotOnTheThreads) {
  std::vector<float> values(size_t{3000} * 4);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(std::sin(i * i));
  const RowSet set = SetOf(values, 4);
  const auto places_with = [&](uint64_t seed, int threads) {
    SetThreadCount(threads);
    const RowMap map = Must(MapRows(set, {.seed = seed}));
    std::vector<float> numbers;
    for (const MapPoint& place : map.places[0]) numbers.insert(numbers.end(), {place.x, place.y});
    return numbers;
  };
  EXPECT_EQ(places_with(1, 1), places_with(1, 3));
  EXPECT_NE(places_with(1, 0), places_with(2, 0));
}

TEST_F(Mapping2d, OddRowsDoNotDistortTheOthers) {
  std::vector<float> values = Catalogue().values;
  for (const float fill : {0.0F, 1.0F}) values.insert(values.end(), 500 * Catalogue::kWidth, fill);
  for (const float fill : {NAN, INFINITY, 1e30F})
    values.insert(values.end(), Catalogue::kWidth, fill);
  const RowSet set = SetOf(values, Catalogue::kWidth);
  const RowMap umap = Must(MapRows(set, {}));
  EXPECT_EQ(CountBesideTheirKind(umap.places[0], 600), 600);
  EXPECT_EQ(umap.zero_rows, 500);
  EXPECT_EQ(umap.unplaced_rows, 2);
  EXPECT_EQ(umap.places[0][1100].x, umap.places[0][1599].x);
  const RowMap pca = Must(MapRows(set, {.method = MapMethod::kPca}));
  EXPECT_EQ(pca.unplaced_rows, 2);
  EXPECT_NEAR(pca.variance_shares[0], 0.2, 0.05);
  EXPECT_LT(pca.bounds[0].high - pca.bounds[0].low, 20);
}

TEST_F(Mapping2d, ATinyTableHasAMap) {
  for (const std::vector<float>& values :
       {std::vector<float>{1, 2}, {0, 0}, {1, 2, 1, 2}, {1, 2, 3, -4}, {}}) {
    for (const MapMethod method : {MapMethod::kUmap, MapMethod::kPca}) {
      const RowMap map = Must(MapRows(SetOf(values, 2), {.method = method}));
      EXPECT_EQ(map.unplaced_rows, 0);
      EXPECT_LT(map.bounds[1].low, map.bounds[1].high);
    }
  }
}

TEST_F(Mapping2d, PcaFindsThePlaneOfTheRows) {
  std::vector<float> values;
  for (int row = 0; row < 25'001; ++row) {
    const auto along = static_cast<float>(2 * std::cos(row));
    values.insert(values.end(), {0.6F * along, 9, static_cast<float>(std::sin(row)), 0.8F * along});
  }
  const RowMap map = Must(MapRows(SetOf(values, 4), {.method = MapMethod::kPca}));
  EXPECT_NEAR(map.variance_shares[0], 0.8, 0.01);
  EXPECT_NEAR(map.variance_shares[1], 0.2, 0.01);
  EXPECT_NEAR(std::abs(map.places[0][0].x), 2, 0.02);
  EXPECT_NEAR(std::abs(map.places[0][25'000].x), std::abs(2 * std::cos(25'000)), 0.02);
}

TEST_F(Mapping2d, IsWrittenByTheCommand) {
  const fs::path save = Catalogue().Write(folder / "m");
  EXPECT_EQ(Ckpt({"map", save, "embedding", "-o", folder / "map.npy"}).status, 0);
  const std::string file = ReadBytes(folder / "map.npy");
  EXPECT_THAT(file, HasSubstr("(600, 2"));
  std::vector<MapPoint> places(600);
  std::ranges::copy(std::as_bytes(std::span(file)).last(600 * sizeof(MapPoint)),
                    std::as_writable_bytes(std::span(places)).begin());
  EXPECT_EQ(CountBesideTheirKind(places, 600), 600);
  EXPECT_THAT(Ckpt({"map", save, "embedding", "-o", folder / "map.png"}).err,
              HasSubstr("must end in"));
  EXPECT_THAT(Ckpt({"map", save, "embedding", "--method", "tsne", "-o", "x.npy"}).err,
              HasSubstr("umap or pca"));
}

class Explaining : public testing::Test {
 protected:
  nlohmann::json DriftTo(const Catalogue& b, std::vector<std::string> more = {}) const {
    more.insert(more.begin(), {"drift", a, b.Write(folder / "b"), "embedding", "--labels", labels});
    return CkptJson(more);
  }

  TempFolder folder;
  fs::path a = Catalogue().Write(folder / "a");
  fs::path labels = Catalogue::WriteLabels(folder / "items.tsv");
};

TEST_F(Explaining, NamesTheGroupAndWhereItWent) {
  const nlohmann::json drift = DriftTo(Catalogue().MoveOneKind(), {"--group-by", "kind"});
  EXPECT_EQ(drift["explanation"],
            "The 24 rows that moved most all have kind = kind 1 (16.7% of rows); they moved "
            "towards kind 4.");
  EXPECT_EQ(drift["groups"][0]["value"], "kind 1");
  EXPECT_EQ(drift["groups"][0]["rows"], 100);
  EXPECT_NEAR(drift["groups"][0]["mean_l2"].get<double>(), 0.3 * 0.9 * std::sqrt(2), 1e-6);
  EXPECT_THAT(drift["weights"]["moved_most"][0].value("label", ""),
              testing::StartsWith("<i>item "));
}

TEST_F(Explaining, NamesARangeOfNumbers) {
  Catalogue b;
  for (int64_t row = 0; row < Catalogue::kRows; ++row) {
    if (row * 7 % 101 >= 96) b.Move(row, 9);
  }
  EXPECT_THAT(DriftTo(b).value("explanation", ""), HasSubstr("all have clicks ≥ 90 (1"));
}

TEST_F(Explaining, SaysWhenNoColumnDoes) {
  Catalogue b;
  EXPECT_EQ(DriftTo(b)["explanation"], "No row moved.");
  for (int64_t row = 0; row < 24; ++row) b.Move(row, 9);
  EXPECT_EQ(DriftTo(b)["explanation"],
            "No column explains the 24 rows that moved most; kind and clicks were tried.");
}

TEST_F(Explaining, LeadsWithRowsThatBecameNaN) {
  Catalogue b;
  for (int64_t row = 3; row < Catalogue::kRows; row += Catalogue::kKinds)
    b.values[row * Catalogue::kWidth] = NAN;
  EXPECT_EQ(DriftTo(b)["explanation"],
            "100 rows became NaN or infinite; all have kind = kind 3 (16.7% of rows).");
}

TEST_F(Explaining, FindsNoCauseInEqualMovesOrInRounding) {
  Catalogue b;
  for (float& value : b.values) value = std::nextafter(value, 2.0F);
  EXPECT_EQ(DriftTo(b)["explanation"], "No row moved.");
  for (float& value : b.values) value += 0.25F;
  EXPECT_EQ(DriftTo(b)["explanation"], "All rows moved about equally far.");
}

TEST_F(Explaining, JoinsByTheColumnThatNearlyAllRowsMatch) {
  std::string text = "title,replaces_id,id,code\n";
  for (int64_t row = Catalogue::kRows - 1; row >= 0; --row)
    text += fmt::format("item {},{},{}.0,1234567890123458239\n", row, row < 10 ? "7" : "",
                        row == 9 ? 9000 : row);
  WriteBytes(labels = folder / "items.csv", text);
  const nlohmann::json drift = DriftTo(Catalogue().Move(7, 4), {"-o", folder / "all.csv"});
  EXPECT_EQ(drift["weights"]["moved_most"][0]["label"], "item 7");
  EXPECT_THAT(ReadBytes(folder / "all.csv"), HasSubstr(",1234567890123458239,"));
  EXPECT_EQ(
      CkptJson({"rows", a, "embedding", "--labels", labels, "--search", "item 59"})["matches"], 11);
}

TEST_F(Explaining, DoesNotWriteOverAVocabulary) {
  const fs::path words = folder / "words.txt";
  WriteBytes(words, "ash\nelm\n");
  EXPECT_EQ(Ckpt({"drift", a, a, "embedding", "--vocab-a", words, "--vocab-b", words, "-o", words})
                .status,
            2);
  EXPECT_EQ(ReadBytes(words), "ash\nelm\n");
}

TEST_F(Explaining, WritesEveryRowAndRefusesAnUnknownColumn) {
  DriftTo(Catalogue().Move(7, 4), {"-o", folder / "all.csv"});
  const std::string csv = ReadBytes(folder / "all.csv");
  EXPECT_THAT(csv, testing::StartsWith(
                       R"("id","label","l2","kind","clicks","cosine","norm_a","norm_b","m_a")"));
  EXPECT_THAT(csv, HasSubstr("\"state_b\"\n7,\"<i>item 7\",1.272792"));
  EXPECT_EQ(std::ranges::count(csv, '\n'), 601);
  const std::vector<std::string> start = {"drift", a, a, "embedding", "--labels", labels};
  const auto error_with = [&](const std::string& option, const std::string& value) {
    std::vector<std::string> words = start;
    words.insert(words.end(), {option, value});
    return Ckpt(words).err;
  };
  EXPECT_THAT(error_with("--group-by", "knid"),
              HasSubstr(R"(the columns are "title", "kind", "clicks")"));
  EXPECT_THAT(error_with("-o", labels), HasSubstr("items.tsv"));
  EXPECT_THAT(ReadBytes(labels), testing::StartsWith("title\t"));
}

TEST_F(Explaining, RowsAreSearchedByPartOfTheirLabel) {
  const nlohmann::json found = CkptJson(
      {"rows", a, "embedding", "--labels", labels, "--search", "ITEM 59", "--limit", "50"});
  EXPECT_EQ(found["rows"].size(), 11);
  EXPECT_EQ(found["rows"][1]["id"], "590");
}

TEST_F(Explaining, AdamTellsWhichRowsAreStaleOrNeverTrained) {
  const auto model = OpenModel(Catalogue().Write(folder / "b", 12));
  const RowTable table = Must(MeasureRows(std::make_shared<RowSet>(RowSet::Of(model, {})), {}));
  EXPECT_THAT(SummarizeRows(table, {}).states[0], ElementsAre(528, 12, 60));
  EXPECT_EQ(SortRows(table, {}, *table.Find("update"), false)[60], 0);
}

TEST_F(Explaining, ASampleOfAPairKeepsTheRowsThatMovedMost) {
  std::vector<float> values(5000, 1);
  const fs::path before = BundleBuilder().AddFloats("w", {5000, 1}, values).Write(folder / "x");
  values[4321] = 9;
  const fs::path after = BundleBuilder().AddFloats("w", {5000, 1}, values).Write(folder / "y");
  const Comparison comparison =
      Must(Comparison::Of(std::make_shared<Inventory>(OpenModel(before)),
                          std::make_shared<Inventory>(OpenModel(after)), {}));
  const RowJoin join = Must(JoinRowsOf(comparison, 0, nullptr, {}));
  const RowSet set = Must(RowSet::Of(comparison, 0, join, std::nullopt, 100, {}));
  EXPECT_LE(set.size(), 600);
  EXPECT_THAT(set.sides()[1].stored, testing::Contains(4321));
}

TEST_F(Explaining, RowsAreFollowedAcrossSaves) {
  const std::vector<Save> saves = {OpenModel(a)->save(),
                                   OpenModel(Catalogue().Move(3, 0).Write(folder / "b"))->save(),
                                   OpenModel(a)->save()};
  const auto trails = Must(FollowRows(saves, "embedding", std::vector<std::string>{"3", "600"}));
  ASSERT_EQ(trails[0].size(), 3);
  EXPECT_NEAR(trails[0][1].from_first, 0.9 * std::sqrt(2), 1e-6);
  EXPECT_EQ(trails[0][2].from_first, 0);
  EXPECT_EQ(trails[0][2].from_previous, trails[0][1].from_first);
  EXPECT_THAT(trails[1], testing::IsEmpty());
}

}  // namespace
}  // namespace ckptscope::test
