#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "core/analysis/layer_map/map_geometry.h"
#include "core/analysis/layer_map/map_scale.h"
#include "core/base/text.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

LayerLayout LayoutOfNames(std::vector<LayerLayout::Weight> weights) {
  std::ranges::sort(weights, NaturalLess, &LayerLayout::Weight::path);
  return LayerLayout::Of(std::move(weights));
}

// Fills each pattern's {} with the numbers from 0.
std::vector<LayerLayout::Weight> Repeated(int count, std::initializer_list<std::string> patterns,
                                          std::vector<LayerLayout::Weight> others = {},
                                          int64_t size = 1) {
  for (int block = 0; block < count; ++block) {
    for (const std::string& pattern : patterns)
      others.push_back({fmt::format(fmt::runtime(pattern), block), size});
  }
  return others;
}

// "title: columns x row, row".
std::vector<std::string> StacksOf(const LayerLayout& layout) {
  std::vector<std::string> stacks;
  for (const LayerLayout::Stack& stack : layout.stacks) {
    std::vector<std::string> rows;
    rows.reserve(stack.rows.size());
    for (const auto& [label, lanes] : stack.rows)
      rows.push_back(lanes > 1 ? fmt::format("{} ({})", label, lanes) : label);
    stacks.push_back(
        fmt::format("{}: {} x {}", stack.title, stack.columns.size(), fmt::join(rows, ", ")));
  }
  return stacks;
}

TEST(LayerLayout, GivesEachStackItsOwnGridAndPutsTheRestAtTheEnds) {
  const LayerLayout layout = LayoutOfNames(
      Repeated(12, {"encoder/layer_{}/fc1/w", "encoder/layer_{}/fc2/w", "decoder/{}/q"},
               {{"word_embedding"}, {"classifier/w"}}));
  EXPECT_THAT(StacksOf(layout), ElementsAre("encoder/layer: 12 x fc1/w, fc2/w", "decoder: 12 x q"));
  EXPECT_EQ(layout.stacks[0].columns[10], "10");
  EXPECT_EQ(layout.weights[layout.before.at(0)].path, "word_embedding");
  EXPECT_EQ(layout.weights[layout.after.at(0)].path, "classifier/w");
}

TEST(LayerLayout, CountsKerassUnnumberedLayerAsTheFirst) {
  EXPECT_THAT(StacksOf(LayoutOfNames({{"dense/kernel"}, {"dense_1/kernel"}, {"dense_2/kernel"}})),
              ElementsAre("dense: 3 x kernel"));
}

TEST(LayerLayout, SplitsStagesButNotBlocksOfEqualSize) {
  const auto stages = [](int64_t growth) {
    std::vector<LayerLayout::Weight> weights;
    for (int stage = 1; stage <= 3; ++stage)
      weights = Repeated(3, {fmt::format("layer{}/{{}}/conv/weight", stage)}, weights,
                         1 + (stage * growth));
    return StacksOf(LayoutOfNames(weights));
  };
  EXPECT_THAT(stages(1), ElementsAre("layer1: 3 x conv/weight", "layer2: 3 x conv/weight",
                                     "layer3: 3 x conv/weight"));
  EXPECT_THAT(stages(0), ElementsAre("layer: 3 x 0/conv/weight, 1/conv/weight, 2/conv/weight"));
}

TEST(LayerLayout, AModelWithoutRepeatsIsAStrip) {
  const LayerLayout layout = LayoutOfNames({{"embedding"}, {"fc1/w"}, {"fc2/w"}, {""}});
  EXPECT_THAT(layout.stacks, IsEmpty());
  EXPECT_THAT(layout.after, ElementsAre(0, 1, 2, 3));
}

TEST(MapGeometry, GivesEachLayerOfASmallModelARow) {
  const LayerLayout layout =
      LayerLayout::Of({{"conv/bias", 1}, {"conv/kernel", 1}, {"head/kernel", 1}});
  const MapGeometry geometry = MapGeometry::Of(
      layout, 400, 300,
      {10, [](std::string_view text) { return 5.0 * static_cast<double>(text.size()); }});
  std::vector<std::string> texts;
  texts.reserve(geometry.labels.size());
  for (const MapGeometry::Label& label : geometry.labels) texts.push_back(label.text);
  EXPECT_THAT(texts, testing::ElementsAre("conv", "bias", "kernel", "head", "kernel"));
  EXPECT_EQ(geometry.cells[0].y, geometry.cells[1].y);
  EXPECT_EQ(geometry.cells[0].x, geometry.cells[2].x);
  EXPECT_GE(geometry.cells[2].y, geometry.cells[0].y + geometry.cells[0].height);
}

TEST(LayerLayout, ManyExpertsShareARowAndEveryCellHasItsOwnPlace) {
  std::vector<LayerLayout::Weight> weights = Repeated(100, {"layers/{}/router"});
  for (int expert = 0; expert < 128; ++expert)
    weights = Repeated(100, {fmt::format("layers/{{}}/experts/{}/up", expert)}, std::move(weights));
  const LayerLayout layout = LayoutOfNames(weights);
  EXPECT_THAT(StacksOf(layout), ElementsAre("layers: 100 x experts/*/up (128), router"));
  for (const double width : {600.0, 200.0}) {
    const MapGeometry geometry = MapGeometry::Of(
        layout, width, 0, {16, [](std::string_view text) { return 7.0 * DisplayWidth(text); }});
    std::set<std::pair<double, double>> corners;
    for (const MapGeometry::Rect& cell : geometry.cells) {
      corners.emplace(cell.x, cell.y);
      ASSERT_LE(cell.x + cell.width, width);
    }
    EXPECT_EQ(corners.size(), weights.size());
    EXPECT_LT(geometry.height, 1.2e5 / width);
  }
}

TEST(LayerLayout, ComparesAWeightWithTheMedianOfItsRow) {
  const LayerLayout layout = LayoutOfNames(Repeated(5, {"b{}/w"}, {{"head"}}));
  const std::vector<std::optional<double>> values = {2, 2, 80, std::nullopt, HUGE_VAL, 3};
  EXPECT_THAT(layout.AgainstSiblings(values),
              ElementsAre(1, 1, 40, std::nullopt, HUGE_VAL, std::nullopt));
}

TEST(MapScale, KeepsSmallDifferencesSmall) {
  const std::vector<std::optional<double>> values = {0, 0.99, 1, NAN};
  const MapScale scale = MapScale::Of(MapScale::Kind::kLog, values);
  EXPECT_GT(scale.PlaceOf(0.99), 0.99);
  EXPECT_TRUE(scale.IsEmptyCell(0));
  EXPECT_DOUBLE_EQ(MapScale::Of(MapScale::Kind::kRatio, values).PlaceOf(1), 0.5);
}

}  // namespace
}  // namespace ckptscope::test
