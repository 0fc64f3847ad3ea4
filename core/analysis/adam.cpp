#include "core/analysis/adam.h"

#include <cmath>

#include <fmt/format.h>

#include "core/analysis/rows/id_join.h"
#include "core/base/numbers.h"
#include "core/model/slot_names.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

constexpr double kSmallestPower = 1e-30;

using CheckpointPtr = std::shared_ptr<const Checkpoint>;
constexpr int64_t kNoRow = -1;

double Correction(double beta, double steps) { return steps > 0 ? 1 - std::pow(beta, steps) : 1; }

class StepCheckpoint final : public Checkpoint {
 public:
  // Each of `m` and `v` has one tensor. `v_rows` is empty if their rows agree.
  StepCheckpoint(CheckpointPtr m, CheckpointPtr v, std::vector<int64_t> v_rows,
                 const AdamSettings& settings)
      : Checkpoint(ListingLike(m->tensor({}))),
        m_(std::move(m)),
        v_(std::move(v)),
        v_rows_(std::move(v_rows)),
        settings_(settings) {}

 private:
  static Listing ListingLike(const TensorInfo& m) {
    return {.tensors = {{.key = "effective step",
                         .dtype = DType::kFloat64,
                         .shape = m.shape,
                         .slices = {WholeBox(m.shape)},
                         .bytes = ElementCount(m.shape) * WidthOf(DType::kFloat64)}}};
  }

  static absl::Status ReadRun(const Checkpoint& slot, int64_t first, std::span<double> out) {
    for (const Box& box : BoxesOfRun(slot.tensor({}).shape, {first, std::ssize(out)})) {
      CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(slot, {}, box));
      ToDoubles(region.dtype, region.numbers, out);
      for (int64_t i = 0; i < std::ssize(region.gaps); ++i) out[i] = region.gaps[i] ? NAN : out[i];
      out = out.subspan(region.count);
    }
    return absl::OkStatus();
  }

  absl::Status ReadMatchingV(int64_t first, std::span<double> out) const {
    if (v_rows_.empty()) return ReadRun(*v_, first, out);
    const int64_t dim = ElementCount(tensor({}).shape) / std::ssize(v_rows_);
    while (!out.empty()) {
      const auto part = out.first(std::min(std::ssize(out), dim - (first % dim)));
      if (const int64_t row = v_rows_[first / dim]; row != kNoRow)
        CKPT_RETURN_IF_ERROR(ReadRun(*v_, (row * dim) + (first % dim), part));
      first += std::ssize(part);
      out = out.subspan(part.size());
    }
    return absl::OkStatus();
  }

  absl::Status DoReadElements(SliceRef /*slice*/, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    std::vector<double> steps(out.size() / sizeof(double));
    std::vector<double> v(steps.size(), NAN);
    CKPT_RETURN_IF_ERROR(ReadRun(*m_, first, steps));
    CKPT_RETURN_IF_ERROR(ReadMatchingV(first, v));
    settings_.TurnIntoSteps(steps, v);
    std::ranges::copy(std::as_bytes(std::span(steps)), out.begin());
    return absl::OkStatus();
  }

  CheckpointPtr m_;
  CheckpointPtr v_;
  std::vector<int64_t> v_rows_;
  AdamSettings settings_;
};

absl::StatusOr<std::vector<int64_t>> MatchRows(const Rows& m, const Rows& v, const Work& work) {
  constexpr int64_t kMostRows = 8'000'000;
  std::vector<int64_t> v_rows;
  if (HaveSameIdChecksums(m, v)) return v_rows;
  if (m.count() > kMostRows) {
    return absl::ResourceExhaustedError(
        fmt::format("m and v hold their ids in different orders, and only {} rows can be joined at "
                    "once; look up single rows instead",
                    FormatCount(kMostRows)));
  }
  v_rows.assign(m.count(), kNoRow);
  CKPT_RETURN_IF_ERROR(JoinIds(m, &v, work, [&](auto in_m, auto in_v) {
    for (const int64_t row : in_m) v_rows[row] = in_v.empty() ? kNoRow : in_v.back();
  }));
  return v_rows;
}

// Reads a scalar with one of `names`. With several optimizers, prefers the scalar with the longest
// scope that also occurs in the slot's key.
std::optional<double> ScalarNear(const Model& model, std::string_view slot_key,
                                 std::initializer_list<std::string_view> names) {
  std::optional<TensorId> best;
  size_t longest = 0;
  for (size_t i = 0; i < model.stored().tensors().size(); ++i) {
    const std::string_view key = model.ShortKey(model.stored().tensors()[i].key);
    if (std::ranges::count(names, LastPart(key)) == 0) continue;
    const std::string_view scope = key.substr(0, key.size() - LastPart(key).size());
    const size_t shared = slot_key.find(scope) != std::string_view::npos ? scope.size() + 1 : 0;
    if (!best || shared > longest) std::tie(best, longest) = std::pair(TensorAt(i), shared);
  }
  return best ? model.ReadScalar(*best) : std::nullopt;
}

AdamSettings SettingsFrom(const Model& model, const RecordedAdam& recorded,
                          std::optional<double> known_beta2) {
  return {
      .beta1 = recorded.beta1,
      .beta2 = known_beta2.value_or(recorded.beta2),
      .epsilon = recorded.epsilon,
      .steps = recorded.counter ? model.ReadScalar(*recorded.counter).value_or(0) : recorded.steps,
      .adds_epsilon_last = recorded.adds_epsilon_last};
}

// Removes float32 noise: a float32 0.999 is 0.99900001287 as a double.
double RoundToSixDecimals(double value) { return std::round(value * 1e6) / 1e6; }

}  // namespace

void AdamSettings::TurnIntoSteps(std::span<double> m, std::span<const double> v) const {
  const double scale =
      (is_adamax ? 1 : std::sqrt(Correction(beta2, steps))) / Correction(beta1, steps);
  const double added = epsilon * (adds_epsilon_last ? std::sqrt(Correction(beta2, steps)) : 1);
  for (size_t i = 0; i < m.size(); ++i) {
    if (m[i] == 0 && v[i] == 0) continue;  // No step, even if ε is zero.
    m[i] *= scale / ((is_adamax ? v[i] : std::sqrt(v[i])) + added);
  }
}

std::optional<AdamSlots> FindAdamSlots(const Model& model, VariableId variable) {
  const VariableId weight = model.variable(variable).slot_of.value_or(variable);
  const std::optional<VariableId> m = model.FindSlot(weight, "m");
  std::optional<VariableId> v;
  for (const char* name : {"v", "u", "vhat", "max_exp_avg_sq"}) {
    if (const std::optional<VariableId> found = model.FindSlot(weight, name)) v = found;
  }
  if (!m || !v || model.meaning(*m).optimizer == "Adafactor") return std::nullopt;
  return AdamSlots{*m, *v};
}

absl::Status CheckStepIsKnown(const Model& model, const AdamSlots& slots) {
  constexpr std::array kKnownRules = {"Adam",   "AdamW",    "AdamAsync",
                                      "Adamax", "LazyAdam", "BERT's Adam"};
  const Meaning& meaning = model.meaning(slots.m);
  if (meaning.optimizer.empty() || meaning.is_optimizer_guessed)
    return absl::NotFoundError("the checkpoint does not say which optimizer made these slots");
  if (std::ranges::count(kKnownRules, meaning.optimizer.str()) == 0)
    return absl::NotFoundError(fmt::format("the update of {} does not follow from m and v alone",
                                           meaning.optimizer.str()));
  if (model.FindSlot(model.variable(slots.m).slot_of.value(), kGradientSumSlot))
    return absl::NotFoundError(
        "gradients are accumulated, and the checkpoint does not say over how many steps");
  return absl::OkStatus();
}

double StepsFromPower(double power, double beta) {
  return std::max(0.0, std::round(std::log(std::max(power, kSmallestPower)) / std::log(beta)) - 1);
}

AdamSettings ReadAdamSettings(const Model& model, const AdamSlots& slots,
                              std::optional<double> known_beta2) {
  if (model.meaning(slots.m).optimizer.str().starts_with("BERT"))
    return {.epsilon = 1e-6};  // BERT's Adam has no bias correction.
  if (const auto recorded =
          model.description().adam_by_slot.find(model.variable(slots.m).tensors.front());
      recorded != model.description().adam_by_slot.end())
    return SettingsFrom(model, recorded->second, known_beta2);
  const auto scalar = [&](std::initializer_list<std::string_view> names) {
    return ScalarNear(model, model.SubjectOf(slots.m), names);
  };
  AdamSettings settings{
      .beta1 = RoundToSixDecimals(scalar({"beta_1"}).value_or(0.9)),
      .beta2 = known_beta2.value_or(RoundToSixDecimals(scalar({"beta_2"}).value_or(0.999)))};
  settings.is_adamax = model.meaning(slots.m).optimizer == "Adamax";
  // AdamAsync keeps the powers for each variable.
  const std::optional<VariableId> own_power =
      model.FindSlot(model.variable(slots.m).slot_of.value(), "beta2_power");
  const double power = (own_power ? model.ReadScalar(model.variable(*own_power).tensors.front())
                                  : scalar({"beta2_power"}))
                           .value_or(1);
  const bool is_tf1 = LastPart(model.SubjectOf(slots.m)).starts_with("Adam");
  if (const std::optional<double> iterations = scalar({"iter", "_iterations", "iterations"});
      iterations && !is_tf1) {
    settings.epsilon = 1e-7;
    settings.steps = *iterations;
  } else if (power >= 0 && power < 1) {
    // Prefer the power to the global step, which may have been reset without the optimizer.
    settings.steps = StepsFromPower(power, settings.beta2);
    if (power <= kSmallestPower)
      settings.steps = std::max(settings.steps, scalar({"global_step"}).value_or(0));
  } else {
    settings.steps = scalar({"global_step"}).value_or(0);
  }
  return settings;
}

absl::StatusOr<CheckpointPtr> EffectiveStep(const Model& model, const AdamSlots& slots,
                                            const AdamSettings& settings, const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckStepIsKnown(model, slots));
  CheckpointPtr m = JoinTensors(model.shared_stored(), {model.ValuesOf(slots.m, "m")});
  CheckpointPtr v = JoinTensors(model.shared_stored(), {model.ValuesOf(slots.v, "v")});
  const bool is_keyed =
      model.variable(slots.m).table != nullptr && model.variable(slots.v).table != nullptr;
  Shape v_shape = v->tensor({}).shape;
  if (is_keyed) v_shape[0] = m->tensor({}).shape[0];
  if (m->tensor({}).shape != v_shape || KindOf(m->tensor({}).dtype) != DTypeKind::kFloat ||
      KindOf(v->tensor({}).dtype) != DTypeKind::kFloat) {
    return absl::InvalidArgumentError("m and v are not floating-point tensors of one shape");
  }
  std::vector<int64_t> v_rows;
  if (is_keyed) {
    CKPT_ASSIGN_OR_RETURN(v_rows, MatchRows(Rows(model, slots.m), Rows(model, slots.v), work));
  }
  return std::make_shared<const StepCheckpoint>(std::move(m), std::move(v), std::move(v_rows),
                                                settings);
}

}  // namespace ckptscope
