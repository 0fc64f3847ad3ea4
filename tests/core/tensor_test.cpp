#include <numeric>

#include "core/tensor/plane.h"
#include "core/tensor/slice_notation.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

TEST(SliceNotation, FollowsNumPy) {
  const Shape shape = {10, 8, 3};
  const auto parsed = [&](const char* text) {
    const Selection selection = Must(ParseSelection(text, shape));
    return FormatBox(selection.box) + FormatShape(selection.shape);
  };
  EXPECT_EQ(parsed("2:5,:"), "[2:5, 0:8, 0:3][3, 8, 3]");
  EXPECT_EQ(parsed("[-1, -2:]"), "[9:10, 6:8, 0:3][2, 3]");
  EXPECT_EQ(parsed("...,0"), "[0:10, 0:8, 0:1][10, 8]");
  EXPECT_EQ(parsed("5:99"), "[5:10, 0:8, 0:3][5, 8, 3]");
  EXPECT_THAT(ParseSelection("10", shape).status(), FailsWith("outside axis 0"));
  EXPECT_THAT(ParseSelection("1,1,1,1", shape).status(), FailsWith("more axes"));
  EXPECT_THAT(ParseSelection("::2", shape).status(), FailsWith("step"));
  EXPECT_THAT(ParseSelection("x", shape).status(), FailsWith("not a whole number"));
}

TEST(Region, BoxesOfARunHoldExactlyIt) {
  const Shape shape = {3, 4, 5};
  for (int64_t start = 0; start < 60; ++start) {
    for (int64_t length = 1; start + length <= 60; ++length) {
      int64_t next = start;
      for (const Box& box : BoxesOfRun(shape, {start, length})) {
        ASSERT_EQ(OffsetOf(shape, {box[0].start, box[1].start, box[2].start}), next);
        next += ElementCount(box);
        ASSERT_EQ(OffsetOf(shape, {box[0].end() - 1, box[1].end() - 1, box[2].end() - 1}),
                  next - 1);
      }
      ASSERT_EQ(next, start + length);
    }
  }
}

TEST(Plane, ReadsAnyPairOfAxes) {
  const TempFolder folder;
  std::vector<float> values(24);
  std::iota(values.begin(), values.end(), 0.0F);
  const auto checkpoint =
      Open(BundleBuilder().AddFloats("t", {2, 3, 4}, values).Write(folder / "m"));
  const auto text = [&](const Plane& plane) {
    return Must(PlanePart::Read(*checkpoint, {}, plane, {1, 2}, {0, 2}, 0)).ToText();
  };
  EXPECT_EQ(text(Plane::Of({2, 3, 4})), "4\t5\n8\t9");
  EXPECT_EQ(text({.shape = {2, 3, 4}, .row_axis = 2, .column_axis = 0, .held = {0, 2, 0}}),
            "9\t21\n10\t22");
}

}  // namespace
}  // namespace ckptscope::test
