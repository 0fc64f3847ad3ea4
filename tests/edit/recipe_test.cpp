#include <random>
#include <set>
#include <utility>

#include "core/analysis/scan.h"
#include "core/edit/recipe_file.h"
#include "core/edit/save_revision.h"
#include "core/model/inventory.h"
#include "core/tensor/region.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/edits.h"

namespace ckptscope::test {
namespace {

using enum Step::Action;

TEST(Recipes, OfVersion1OpenWhole) {
  const fs::path home = fs::canonical(Fixture("recipes"));
  const Recipe recipe = Must(ReadRecipe(home / "version_1.json"));
  EXPECT_EQ(
      recipe,
      (Recipe{
          {kStripOptimizer},
          {kResetOptimizer},
          {kUseAverages},
          {kDrop, Matching("^head/")},
          {kKeep, {"model", Subject::By::kKey}},
          {kRename, {"deep"}, "body"},
          {kSet, {"w"}, "0.5", "1:3, 0"},
          {kSetStep, {}, "0"},
          {.action = kInit, .subject = {"logits"}, .fill = "normal:0.02", .seed = 7},
          {kReplaceNonFinite, {}, "0"},
          {.action = kLoad, .subject = {"w"}, .files = {home / "arrays/w.npy"}},
          {kCast, Matching(".*"), "bfloat16"},
          {.action = kResize, .subject = {"w"}, .value = "4", .axis = -2, .fill = "mean"},
          {.action = kRemap, .subject = {"words"}, .files = {home / "old.txt", home / "new.txt"}},
          {.action = kJoin, .subject = {"weights"}, .interleaved = true},
          {kSplit, {"weights"}, "16"},
          {kPartition, {"words"}, "4"},
          {.action = kImport, .value = "teacher", .files = {home.parent_path() / "tf1_ctr_run"}},
          {.action = kAverage, .files = {home / "a", home / "b"}, .weights = {1, 2, 0.5}},
          {kEvictSteps, {}, "1000"},
          {kEvictL2, {}, "0.01"},
          {kEvictFrequency, {"items"}, "3"},
          {kRepartition, {}, "7"},
          {kRepairTables}}));
  const TempFolder folder;
  ASSERT_EQ(WriteRecipe(recipe, folder / "copy.json"), absl::OkStatus());
  EXPECT_EQ(Must(ReadRecipe(folder / "copy.json")), recipe);
}

TEST(Recipes, SayWhatIsWrongWithThem) {
  const auto refusal = [](const char* text) { return ParseRecipe(text, "/").status(); };
  EXPECT_THAT(refusal(R"({"recipe_version": 3, "later": 1})"), FailsWith("use a newer one"));
  EXPECT_THAT(refusal(R"({"warm_start_plan_version": 1})"), FailsWith("not a recipe"));
  // Protobuf 3 quotes the place, and later versions give its line and column.
  EXPECT_THAT(refusal(R"({"recipe_version": 1, "steps": [oops]})"),
              testing::AnyOf(FailsWith("oops"), FailsWith("near 1:33")));
  EXPECT_THAT(refusal(R"({"recipe_version": 1, "steps": [{"action": "dorp"}]})"),
              FailsWith("step 1: \"dorp\""));
  // A misspelt subject would otherwise mean everything.
  EXPECT_THAT(refusal(R"({"recipe_version": 1, "steps": [{"action": "init", "nmae": "w"}]})"),
              FailsWith("nmae"));
}

// Makes steps that often, but not always, suit a revision.
class Dice {
 public:
  Dice(unsigned seed, const TempFolder& folder, fs::path source)
      : random_(seed), folder_(folder), source_(std::move(source)) {
    WriteBytes(folder / "old.txt", "a\nb\nc\n");
    WriteBytes(folder / "new.txt", "c\nx\na\ny\n");
  }

  int Below(size_t end) { return static_cast<int>(random_() % end); }

  Step Roll(const Revision& revision) {
    const Inventory inventory(revision.model);
    const Item& item = inventory[Below(inventory.size())];
    Step step{.action = static_cast<Step::Action>(Below(static_cast<size_t>(kRepairTables) + 1)),
              .subject = {item.path},
              .value = std::to_string(1 + Below(4)),
              .axis = Below(2) - 1,
              .fill = std::array{"0.5", "mean", "auto", "normal:1"}.at(Below(4)),
              .seed = static_cast<uint32_t>(Below(9)),
              .interleaved = Below(2) == 0};
    if (step.action == kSet && !item.shape.empty()) step.cells = std::to_string(Below(3)) + ":";
    if (step.action == kKeep) step.subject = Matching("^[^b]");
    if (step.action == kCast) step.value = std::array{"bfloat16", "float64"}.at(Below(2));
    if (step.action == kRemap) step.files = {folder_ / "old.txt", folder_ / "new.txt"};
    if (step.action == kImport || step.action == kAverage) step.files = {source_};
    if (step.action == kUseAverages || step.action >= kImport) step.subject = {};
    if (!last_split_.empty() && Below(2) == 0)
      return {.action = kJoin,
              .subject = {std::exchange(last_split_, {})},
              .interleaved = step.interleaved};
    if (step.action == kReplaceNonFinite) step.subject = {};
    if (step.action == kSplit) last_split_ = item.path;
    if (step.action == kLoad && item.shape.size() == 1) {
      step.files = {folder_ / (std::to_string(item.shape[0]) + ".npy")};
      WriteBytes(step.files[0],
                 NpyBytes("'descr': '<f4', 'shape': (" + std::to_string(item.shape[0]) + ",)",
                          BytesOf(std::vector<float>(item.shape[0], 0.25))));
    }
    return step;
  }

  Box BoxIn(const Shape& shape) {
    Box box;
    for (const int64_t size : shape) {
      const int start = size > 0 ? Below(size) : 0;
      box.push_back({start, size > 0 ? 1 + Below(size - start) : 0});
    }
    return box;
  }

 private:
  std::mt19937 random_;
  const TempFolder& folder_;
  fs::path source_;
  std::string last_split_;
};

// The window reads any box, where the writer reads each slice from end to end.
void ExpectSame(const Checkpoint& preview, const Checkpoint& saved, Dice& dice) {
  ASSERT_EQ(preview.tensors().size(), saved.tensors().size());
  for (size_t i = 0; i < saved.tensors().size(); ++i) {
    const TensorInfo& shown = preview.tensors()[i];
    const TensorInfo& written = saved.tensors()[i];
    ASSERT_EQ(std::tie(shown.key, shown.dtype, shown.shape, shown.slices),
              std::tie(written.key, written.dtype, written.shape, written.slices));
    ASSERT_EQ(VerifyTensor(saved, TensorAt(i), {}), absl::OkStatus());
    for (const Box& box : {WholeBox(shown.shape), dice.BoxIn(shown.shape)}) {
      const Region expected = Must(ReadRegion(preview, TensorAt(i), box));
      const Region found = Must(ReadRegion(saved, TensorAt(i), box));
      ASSERT_TRUE(expected.numbers == found.numbers &&
                  std::ranges::equal(expected.strings, found.strings, {}, &StringValue::head,
                                     &StringValue::head))
          << shown.key;
    }
  }
}

TEST(Recipes, ThatAreRandomPreviewExactlyWhatTheySave) {
  constexpr std::array kSources = {"tf1_ctr_diverged",  "tf1_optimizers",     "tf1_partial_slots",
                                   "tf1_partitioned",   "v1_sharded",         "tf215_legacy_adam",
                                   "tf219_keras3_adam", "keyed/broken_slots", "keyed/stage2",
                                   "keyed/tfra"};
  std::set<Step::Action> taken;
  for (unsigned seed = 0; seed < 80; ++seed) {
    const TempFolder folder;
    const fs::path source = Fixture(kSources.at(seed % kSources.size()));
    Dice dice(seed, folder, source);
    Revision preview = Edited(source, {});
    Recipe recipe;
    for (int roll = 0; roll < 20; ++roll) {
      const Step step = dice.Roll(preview);
      absl::StatusOr<Revision> next = Apply(preview, step);
      if (!next.ok()) continue;
      preview = *std::move(next);
      recipe.push_back(step);
      taken.insert(step.action);
    }
    ASSERT_EQ(WriteRecipe(recipe, folder / "recipe.json"), absl::OkStatus());
    SCOPED_TRACE(source.string() + ReadBytes(folder / "recipe.json"));
    ASSERT_EQ(
        SaveRevision(Edited(source, Must(ReadRecipe(folder / "recipe.json"))), {folder / "out"})
            .status(),
        absl::OkStatus());
    ExpectSame(preview.model->stored(), *Open(folder / "out"), dice);
  }
  for (int action = 0; action <= static_cast<int>(kRepairTables); ++action)
    EXPECT_TRUE(taken.contains(static_cast<Step::Action>(action)))
        << ActionName(static_cast<Step::Action>(action));
}

}  // namespace
}  // namespace ckptscope::test
