#include <cmath>

#include "core/analysis/adam.h"
#include "core/analysis/rows/id_join.h"
#include "core/analysis/rows/row_lookup.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kBigId = INT64_MAX;

// Two partitions. m has the rows in another order; v lacks the id 7 and has an id 9 of its own.
class Table : public testing::Test {
 protected:
  Table() {
    BundleBuilder builder;
    builder.AddTable("t/part_0", {kBigId, 2}, 2, {3, 4, 0, 1}, {5, 6})
        .AddTable("t/part_1", {7, kBigId - 1}, 2, {6, 8.5, 0, 0}, {7, 1});
    builder.AddTable("t/part_0/Adam", {2, kBigId, 7}, 2, {1, 1, 2, -4, 1, 1}, {0, 0, 0});
    builder.AddTable("t/part_0/Adam_1", {kBigId, 9, 2}, 2, {16, 16, 1, 1, 4, 4}, {0, 0, 0});
    model = OpenModel(builder.Write(folder / "m"));
    table = model->VariableOf(IdOf(model->stored(), "t/part_0-keys"));
  }

  std::vector<std::string> AllIds(RowOrder order, bool descending) const {
    std::vector<std::string> ids;
    for (RowPageRequest request{.order = order, .descending = descending, .size = 3};;) {
      const RowPage page = Must(ListRows(Rows(*model, table), request));
      if (page.rows.empty()) return ids;
      for (const RowSummary& row : page.rows) ids.push_back(row.id.substr(row.id.size() - 1));
      request.after = page.last;
    }
  }

  TempFolder folder;
  std::shared_ptr<const Model> model;
  VariableId table{};
};

TEST_F(Table, JoinsSlotsById) {
  const RowDetail row = Must(LookUpRow(*model, table, std::to_string(kBigId), nullptr, 5));
  EXPECT_THAT(row.values, ElementsAre(3, 4));
  EXPECT_EQ(row.summary->version, 5);
  EXPECT_THAT(row.slots.at(0).values.value(), ElementsAre(2, -4));
  EXPECT_EQ(row.Mismatch(), "");
  ASSERT_EQ(row.neighbours.size(), 2) << "the zero row has no direction";
  EXPECT_EQ(row.neighbours[0].id, "7");
  EXPECT_DOUBLE_EQ(row.neighbours[1].cosine, 0.8);
  EXPECT_EQ(Must(LookUpRow(*model, table, "7", nullptr, 0)).Mismatch(),
            "This id has weights, but no row in v.");
  EXPECT_EQ(Must(LookUpRow(*model, table, "9", nullptr, 0)).Mismatch(),
            "This id has a row in v, but no weights.");
  EXPECT_FALSE(Must(LookUpRow(*model, table, "2x", nullptr, 0)).IsAnywhere());
}

TEST_F(Table, PagesThroughEveryOrder) {
  EXPECT_THAT(AllIds(RowOrder::kStored, true), ElementsAre("6", "7", "2", "7"));
  EXPECT_THAT(AllIds(RowOrder::kId, false), ElementsAre("2", "7", "6", "7"));
  EXPECT_THAT(AllIds(RowOrder::kNorm, true), ElementsAre("7", "7", "2", "6"));
  EXPECT_THAT(AllIds(RowOrder::kVersion, false), ElementsAre("6", "7", "2", "7"));
}

TEST_F(Table, JoinsIdsTheSameInManyPasses) {
  const Rows v(*model, model->FindSlot(table, "v").value());
  for (const int64_t rows_per_pass : {1, 100}) {
    std::vector<std::pair<int64_t, int64_t>> pairs;
    const auto note = [&](auto a, auto b) {
      pairs.emplace_back(a.empty() ? -1 : a[0], b.empty() ? -1 : b[0]);
    };
    ASSERT_EQ(JoinIds(Rows(*model, table), &v, {}, note, rows_per_pass), absl::OkStatus());
    EXPECT_THAT(pairs, testing::UnorderedElementsAreArray(std::vector<std::pair<int64_t, int64_t>>{
                           {0, 0}, {1, 2}, {2, -1}, {3, -1}, {-1, 1}}));
  }
}

TEST_F(Table, EffectiveStepJoinsMomentsByIdAndCorrectsBias) {
  const AdamSlots slots = FindAdamSlots(*model, table).value();
  const auto steps = [&](const AdamSettings& settings) {
    return ValuesOf(*Must(EffectiveStep(*model, slots, settings)), "effective step");
  };
  EXPECT_THAT(steps({.epsilon = 0}), ElementsAre("0.5", "0.5", "0.5", "-1", "NaN", "NaN"));
  EXPECT_EQ(steps({.beta1 = 0.5, .beta2 = 0.9375, .epsilon = 8, .steps = 1}).front(), "0.05");
}

TEST(Adam, ReadsItsStepCountFromEachKindOfCounter) {
  const auto settings_of = [](const fs::path& path, const std::string& key) {
    const auto model = OpenModel(path);
    return ReadAdamSettings(
        *model, FindAdamSlots(*model, model->VariableOf(IdOf(model->stored(), key))).value());
  };
  EXPECT_EQ(settings_of(Fixture("words/baseline"), "head/kernel").steps, 400);
  const auto run = OpenModel(Fixture("words/baseline"));
  const AdamSlots slots =
      FindAdamSlots(*run, run->VariableOf(IdOf(run->stored(), "head/kernel"))).value();
  EXPECT_EQ(ReadAdamSettings(*run, slots, 0.99).steps, 39);
  const TempFolder folder;
  BundleBuilder carried;
  for (const char* key : {"w", "w/Adam", "w/Adam_1"}) carried.AddFloats(key, {1}, {1});
  carried.AddFloats("beta2_power", {}, {0}).AddFloats("global_step", {}, {10});
  EXPECT_GT(settings_of(carried.Write(folder / "m"), "w").steps, 60'000);
  const AdamSettings keras = settings_of(
      Fixture("tf215_mirrored"), "model/layer_with_weights-0/bias/.ATTRIBUTES/VARIABLE_VALUE");
  EXPECT_EQ(keras.epsilon, 1e-7);
  EXPECT_EQ(std::to_string(std::lround(keras.steps)),
            ValuesOf(*Open(Fixture("tf215_mirrored")),
                     "model/optimizer/iter/.ATTRIBUTES/VARIABLE_VALUE")[0]);
}

TEST(Rows, ARepeatedIdShowsAllItsRows) {
  const TempFolder folder;
  const auto model = OpenModel(
      BundleBuilder().AddTable("t", {4, 5, 4}, 1, {1, 2, 3}, {0, 0, 0}).Write(folder / "m"));
  const RowDetail row = Must(LookUpRow(*model, {}, "4", nullptr, 0));
  EXPECT_THAT(row.values, ElementsAre(3));
  EXPECT_THAT(row.earlier_rows, ElementsAre(ElementsAre(1)));
  EXPECT_THAT(row.Mismatch(), HasSubstr("more than one row"));
}

TEST(Rows, TextIdsAreFound) {
  const auto model = OpenModel(Fixture("tf1_hash_tables"));
  const Rows rows(*model, model->VariableOf(IdOf(model->stored(), "counts-keys")));
  EXPECT_EQ(Must(rows.Find(ValuesOf(model->stored(), "counts-keys")[2])), 2);
  EXPECT_EQ(Must(rows.Find("absent")), std::nullopt);
}

}  // namespace
}  // namespace ckptscope::test
