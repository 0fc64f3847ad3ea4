#include "core/model/names/name_tree.h"

#include "core/model/names/name_search.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;

NameTree TreeOf(const std::vector<std::string>& names) {
  std::vector<NameTree::Entry> entries;
  entries.reserve(names.size());
  for (const std::string& name : names)
    entries.push_back({name, TensorAt(entries.size()), {1, 10, 40}});
  return NameTree(entries);
}

std::vector<std::string> LabelsUnder(const NameTree& tree, NodeId parent) {
  std::vector<std::string> labels;
  for (const NodeId child : tree.ChildrenOf(parent)) labels.push_back(tree.node(child).label);
  return labels;
}

TEST(NameTree, GroupsSortsMergesAndTotals) {
  const NameTree tree = TreeOf({"m/l_10/w", "m/l_2/w", "m/l_2/w/Adam", "m/l_2/b", "step"});
  EXPECT_THAT(LabelsUnder(tree, NameTree::kRoot), ElementsAre("m", "step"));
  EXPECT_THAT(LabelsUnder(tree, tree.Find("m").value()), ElementsAre("l_2", "l_10/w"));
  const NameTree::Node& weight = tree.node(tree.Find("m/l_2/w").value());
  EXPECT_EQ(weight.own.bytes, 40);
  EXPECT_EQ(weight.totals.bytes, 80);
  EXPECT_EQ(tree.node(NameTree::kRoot).totals.parameters, 50);
  EXPECT_EQ(tree.Find("m/l_10"), tree.Find(TensorAt(0)));
  EXPECT_EQ(tree.Find("m/l_1"), std::nullopt);
}

TEST(NameTree, KeepsEveryOddNameWhole) {
  const auto checkpoint = Open(Fixture("tf1_odd_names"));
  const NameTree tree = NameTree::OfKeys(*OpenModel(Fixture("tf1_odd_names")));
  for (const TensorInfo& info : checkpoint->tensors()) {
    const NodeId node = tree.Find(IdOf(*checkpoint, info.key)).value();
    EXPECT_EQ(tree.PathOf(node), info.key);
    EXPECT_EQ(tree.Find(info.key), node) << info.key;
  }
}

TEST(NameTree, StaysShallowUnderVeryDeepNames) {
  std::vector<std::string> names = {"s"};
  while (names.size() < 2000) names.push_back(names.back() + "/s");
  const NameTree tree = TreeOf(names);
  int depth = 0;
  for (NodeId node = tree.Find(TensorAt(1999)).value(); node != NameTree::kRoot;
       node = tree.node(node).parent)
    ++depth;
  EXPECT_EQ(depth, 64);
  EXPECT_EQ(tree.PathOf(tree.Find(TensorAt(1999)).value()), names.back());
}

TEST(NameSearch, PrefersWholeWordsAndShortNames) {
  const NameTree tree = TreeOf({"dense/kernel/Adam", "dense/kernel", "deep/norm/scale/k", "bias"});
  std::vector<std::string> found;
  for (const NodeId node : SearchNames(tree, "K DENSE", 10)) found.push_back(tree.PathOf(node));
  EXPECT_THAT(found, ElementsAre("dense/kernel", "dense/kernel/Adam", "deep/norm/scale/k"));
}

}  // namespace
}  // namespace ckptscope::test
