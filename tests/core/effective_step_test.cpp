// The effective step is each optimizer's own last update, or there is none.

#include <cstring>

#include "core/analysis/adam.h"
#include "core/model/inventory.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

absl::StatusOr<std::vector<double>> StepsOf(const std::string& optimizer,
                                            const std::string& weight) {
  const Inventory items(OpenModel(Fixture("optimizers/" + optimizer)));
  const Model& model = items.model();
  const AdamSlots slots =
      FindAdamSlots(model, items[items.FindPath(weight).value()].variable).value();
  CKPT_ASSIGN_OR_RETURN(const auto steps,
                        EffectiveStep(model, slots, ReadAdamSettings(model, slots)));
  std::vector<double> values;
  for (const std::string& text : ValuesOf(*steps, steps->tensor({}).key))
    values.push_back(std::stod(text));
  return values;
}

TEST(EffectiveStep, IsAdamaxsRealUpdate) {
  // The archive's one array is stored, so its numbers follow its header's line.
  const std::string archive = ReadBytes(Fixture("optimizers/legacy_adamax.npz"));
  ASSERT_THAT(archive, testing::HasSubstr("'<f4'"));
  std::array<float, 20> real{};
  std::memcpy(real.data(), &archive[archive.find('\n', archive.find("'shape'")) + 1], sizeof real);
  const std::vector<double> steps = Must(StepsOf("legacy_adamax", "d0/kernel"));
  ASSERT_EQ(steps.size(), real.size());
  for (size_t i = 0; i < real.size(); ++i)
    EXPECT_NEAR(std::abs(steps[i]), std::abs(real.at(i)), 1e-3);
}

TEST(EffectiveStep, IsLeftOutWhereTheSlotsDoNotGiveIt) {
  for (const std::string name : {"keras3_adam_accum", "keras3_nadam", "addons_lamb", "addons_radam",
                                 "addons_lookahead", "legacy_nadam"}) {
    EXPECT_FALSE(StepsOf(name, name.starts_with("keras3") ? "net/d0/kernel" : "d0/kernel").ok())
        << name;
  }
}

TEST(EffectiveStep, AddsEpsilonBeforeTheCorrection) {
  // One step with a gradient of 1e-6.
  std::array m = {1e-7};
  const std::array v = {1e-15};
  AdamSettings{.epsilon = 1e-7, .steps = 1}.TurnIntoSteps(m, v);
  EXPECT_NEAR(m[0], 0.2403, 1e-4);
}

}  // namespace
}  // namespace ckptscope::test
