#include <latch>

#include "tests/support/bundle_builder.h"
#include "tests/support/window_driver.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Jobs = WindowDriver;

TEST_F(Jobs, OnlyTheLatestRequestIsDelivered) {
  std::vector<int> delivered;
  std::latch finished(2);
  const auto start = [&](ui::Job& job, int number) {
    job.start([number](const Work&) { return number; },
              [&](int result) { delivered.push_back(result); });
  };
  ui::Job job(session.runner());
  auto doomed = std::make_unique<ui::Job>(session.runner());
  for (ui::Job* each : {&job, doomed.get()}) {
    each->start([&](const Work&) { return finished.count_down(), 1; },
                [&](int result) { delivered.push_back(result); });
  }
  finished.wait();
  doomed.reset();
  start(job, 2);
  settle();
  EXPECT_THAT(delivered, ElementsAre(2));
}

// The first tensor would take many minutes to scan.
TEST_F(Jobs, SmallVisibleTensorsOvertakeAHugeOneWhichCanBeCancelled) {
  BundleBuilder()
      .AddFloats("small", {2}, {1, 3})
      .AddSparse("huge", DType::kFloat32, {1 << 20, 1 << 20})
      .Write(folder / "m");
  session.open(folder / "m");
  ASSERT_TRUE(waitFor([&] { return rows(ui::Column::Std) == std::vector<std::string>{"", "1"}; }));
  ASSERT_TRUE(waitFor([&] { return visibleText().find("Scanning") != std::string::npos; }));
  clickButton("Cancel");
  settle();
  EXPECT_THAT(visibleText(),
              testing::AllOf(HasSubstr("Scan stopped"), HasSubstr("1 tensor not scanned yet")));

  clickButton("Resume");
  EXPECT_FALSE(session.runner().isIdle());
  QTest::mouseClick(tree().viewport(), Qt::LeftButton, {}, tree().visualRect(row("huge")).center());
  ASSERT_TRUE(waitFor([&] { return visibleText().find("Reading…") != std::string::npos; }));
  press(Qt::Key_Period, Qt::ControlModifier);
  EXPECT_THAT(visibleText(), HasSubstr("Cancelled."));
}

}  // namespace
}  // namespace ckptscope::test
