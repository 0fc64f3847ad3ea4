#include "core/variables/meaning.h"

#include <algorithm>
#include <array>

#include "core/base/parallel.h"
#include "core/variables/object_meanings.h"
#include "core/variables/slot_names.h"

namespace ckptscope {
namespace {

void InParallel(size_t count, absl::FunctionRef<void(size_t)> body) {
  constexpr size_t kBatch = 4096;
  ParallelFor((count + kBatch - 1) / kBatch, [&](size_t batch) {
    for (size_t i = batch * kBatch; i < std::min(count, (batch + 1) * kBatch); ++i) body(i);
  });
}

bool IsAnyOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool IsCounterName(std::string_view part) {
  return IsOptimizerCounterName(part) ||
         IsAnyOf(WithoutNumber(part).stem,
                 {"global_step", "step", "steps", "save_counter", "num_updates", "epoch"});
}

bool IsAmongMetrics(std::string_view key) {
  const size_t at = key.find("metrics/");
  return at == 0 ||
         (at != std::string_view::npos &&
          (key[at - 1] == '/' || key.substr(0, at).ends_with("/_") || key.substr(0, at) == "_"));
}

void ApplyGraph(const Checkpoint& checkpoint, const Graph& graph, std::vector<Meaning>& meanings) {
  for (const auto& [key, variable] : graph.variables) {
    const std::optional<TensorId> id = checkpoint.Find(key);
    if (!id) continue;
    Meaning& meaning = meanings[IndexOf(*id)];
    if (meaning.name.empty()) meaning.name = variable.name;
    if (!meaning.trainable) meaning.trainable = variable.trainable;
    meaning.fetch = variable.fetch;
    if (variable.is_global_step)
      meaning.Decide(Role::kCounter, "the graph calls it the global step");
    const auto slot = SlotOfOp(variable.applied_by, variable.applied_position);
    const std::optional<TensorId> weight = checkpoint.Find(variable.applied_to);
    if (slot && weight && meaning.trainable != true) {
      meaning.DecideSlot(weight, slot->name, slot->optimizer,
                         "the graph's training op updates it with this weight");
    }
  }
}

// Catches the slots of optimizers that the user has renamed.
void ApplyPlacement(const Checkpoint& checkpoint, const Graph& graph,
                    std::vector<Meaning>& meanings) {
  for (const auto& [key, variable] : graph.variables) {
    const std::optional<TensorId> id = checkpoint.Find(key);
    const std::optional<TensorId> weight = checkpoint.Find(variable.placed_with);
    if (!id || !weight || variable.trainable == true || IsCounterName(LastPart(key))) continue;
    if (checkpoint.tensor(*id).shape != checkpoint.tensor(*weight).shape ||
        key.find(variable.placed_with + "/") == std::string::npos)
      continue;
    meanings[IndexOf(*id)].DecideSlot(weight, LastPart(key), WithoutNumber(LastPart(key)).stem,
                                      "the graph places it with this weight, whose shape it has");
  }
}

void DecideByNameAndType(const TensorInfo& tensor, Meaning& meaning) {
  const std::string_view key_part = LastPart(ShortKey(tensor.key));
  const std::string_view part = meaning.name.empty() ? key_part : LastPart(meaning.name);
  const bool is_single = ElementCount(tensor.shape) == 1 && IsNumeric(tensor.dtype);
  const bool is_real =
      KindOf(tensor.dtype) == DTypeKind::kFloat || KindOf(tensor.dtype) == DTypeKind::kComplex;
  if (tensor.key == kObjectGraphKey)
    meaning.Decide(Role::kOther, "it is TensorFlow's record of the saved objects");
  if (meaning.trainable == true) meaning.Decide(Role::kWeight, "the files record it as trainable");
  if (is_single && (IsCounterName(part) || IsCounterName(key_part)))
    meaning.Decide(Role::kCounter, "by its name");
  if (IsAnyOf(WithoutNumber(part).stem,
              {"moving_mean", "moving_variance", "moving_stddev", "running_mean", "running_var",
               "renorm_mean", "renorm_stddev"})) {
    meaning.Decide(Role::kMovingStatistic, "by its name");
  }
  if (IsAmongMetrics(tensor.key)) meaning.Decide(Role::kOther, "it lies among the metrics");
  if (is_real && !tensor.shape.empty())
    meaning.Decide(Role::kWeight, "it is a floating-point array, and nothing says otherwise");
  meaning.Decide(Role::kOther, "it is not a floating-point array, and nothing says more");
}

}  // namespace

std::string_view RoleName(Role role) {
  constexpr std::array<std::string_view, kRoleCount> kNames = {
      "weight", "moving_statistic", "slot", "moving_average", "counter", "other"};
  return kNames.at(static_cast<size_t>(role));
}

std::string RoleTitle(Role role) {
  std::string title(RoleName(role));
  std::ranges::replace(title, '_', ' ');
  return title;
}

std::string_view ShortKey(std::string_view key) {
  constexpr std::string_view kValueSuffix = "/.ATTRIBUTES/VARIABLE_VALUE";
  return key.ends_with(kValueSuffix) ? key.substr(0, key.size() - kValueSuffix.size()) : key;
}

std::string_view LastPart(std::string_view name) { return name.substr(name.rfind('/') + 1); }

bool IsIterationCount(std::string_view part) {
  return IsAnyOf(WithoutNumber(part).stem, {"iter", "iteration", "iterations", "_iterations"});
}

bool IsOptimizerCounterName(std::string_view part) {
  return IsIterationCount(part) ||
         IsAnyOf(WithoutNumber(part).stem, {"beta1_power", "beta2_power", "_u_product"});
}

void Meaning::Decide(Role new_role, const char* why) {
  if (evidence != nullptr) return;
  role = new_role;
  evidence = why;
}

void Meaning::DecideSlot(std::optional<TensorId> weight, std::string_view slot_name,
                         std::string_view optimizer_name, const char* why) {
  if (evidence != nullptr) return;
  const bool is_average = slot_name == kAverageSlot;
  Decide(is_average ? Role::kMovingAverage : Role::kSlot, why);
  slot_of = weight;
  slot = slot_name;
  if (!is_average) optimizer = optimizer_name;
}

std::vector<Meaning> InferMeanings(const Checkpoint& checkpoint, const Graph* graph,
                                   std::vector<absl::Status>& problems) {
  std::vector<Meaning> meanings(checkpoint.tensors().size());
  if (absl::Status applied = ApplyObjectGraph(checkpoint, graph, meanings); !applied.ok())
    problems.push_back(std::move(applied));
  if (graph != nullptr) ApplyGraph(checkpoint, *graph, meanings);
  InParallel(meanings.size(), [&](size_t i) {
    if (meanings[i].evidence != nullptr || meanings[i].trainable == true) return;
    if (const auto found = FindSlotByName(checkpoint, TensorAt(i))) {
      meanings[i].DecideSlot(found->weight, found->slot.name, found->slot.optimizer,
                             "it is named as a slot of this weight");
    }
  });
  if (graph != nullptr) ApplyPlacement(checkpoint, *graph, meanings);
  for (const Meaning& meaning : meanings) {
    if (meaning.role == Role::kSlot && meaning.slot_of)
      meanings[IndexOf(*meaning.slot_of)].Decide(Role::kWeight, "an optimizer keeps slots for it");
  }
  InParallel(meanings.size(),
             [&](size_t i) { DecideByNameAndType(checkpoint.tensors()[i], meanings[i]); });
  return meanings;
}

}  // namespace ckptscope
