#include "core/formats/tensorflow/meaning/roles.h"

#include <algorithm>

#include "core/base/large_arrays.h"
#include "core/base/parallel.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "core/formats/tensorflow/meaning/object_meanings.h"
#include "core/formats/tensorflow/meaning/slot_keys.h"

namespace ckptscope {
namespace {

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
      meaning.Decide(Role::kCounter, "the graph marks it as the global step");
    const auto slot = SlotOfOp(variable.applied_by, variable.applied_position);
    const std::optional<TensorId> weight = checkpoint.Find(variable.applied_to);
    if (slot && weight && meaning.trainable != true) {
      meaning.DecideSlot(weight, *slot, "the graph's training op updates it with this weight");
    }
    // A target network and the biased part of an average are updated in the same way, but only a
    // true average is named after its weight.
    if (const std::optional<TensorId> averaged = checkpoint.Find(variable.moves_towards);
        averaged && meaning.trainable != true &&
        key.substr(0, key.rfind('/')).ends_with(variable.moves_towards) &&
        key.find('/') != std::string::npos)
      meaning.DecideSlot(averaged, {.name = kAverageSlot},
                         "the graph updates it as a moving average of this weight");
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
    meanings[IndexOf(*id)].DecideSlot(
        weight, {WithoutNumber(LastPart(key)).stem, LastPart(key), /*is_guessed=*/true},
        "the graph colocates it with this weight, and their shapes match");
  }
}

// TF-Agents keeps experience in replay buffers.
bool IsInReplayBuffer(std::string_view key, std::string_view name) {
  const auto has = [&](std::string_view part) { return key.find(part) != std::string_view::npos; };
  return has("_data_table/_storage/") || has("_id_table/_storage/") ||
         name.find("ReplayBuffer/") != std::string_view::npos;
}

// A bias-corrected average is several variables that are meaningful only together: three in Sonnet,
// or the two that TensorFlow's zero_debias creates below the average.
bool IsInDebiasedAverage(const Checkpoint& checkpoint, std::string_view key) {
  const std::string_view part = LastPart(ShortKey(key));
  const auto is_one_of_all = [&](std::initializer_list<std::string_view> parts) {
    return IsAnyOf(part, parts) && std::ranges::all_of(parts, [&](std::string_view other) {
             const size_t end = ShortKey(key).size();
             return checkpoint.Find(std::string(key).replace(end - part.size(), part.size(), other))
                 .has_value();
           });
  };
  return is_one_of_all({"_counter", "_hidden", "average"}) ||
         is_one_of_all({"biased", "local_step"});
}

void DecideByNameAndType(const Checkpoint& checkpoint, const TensorInfo& tensor, Meaning& meaning) {
  if (meaning.role == Role::kSlot)
    return;  // Most tensors are slots, and nothing below changes one.
  const std::string_view key_part = LastPart(ShortKey(tensor.key));
  const std::string_view part = meaning.name.empty() ? key_part : LastPart(meaning.name);
  const bool is_single = ElementCount(tensor.shape) == 1 && IsNumeric(tensor.dtype);
  const bool is_real =
      KindOf(tensor.dtype) == DTypeKind::kFloat || KindOf(tensor.dtype) == DTypeKind::kComplex;
  meaning.is_bookkeeping = tensor.key == kObjectGraphKey;
  if (meaning.is_bookkeeping)
    meaning.Decide(Role::kOther, "it is TensorFlow's record of the saved objects");
  if (meaning.trainable == true) meaning.Decide(Role::kWeight, "the files record it as trainable");
  if (IsInReplayBuffer(tensor.key, meaning.name))
    meaning.Decide(Role::kOther, "it is in a replay buffer");
  if (IsInDebiasedAverage(checkpoint, tensor.key))
    meaning.Decide(Role::kMovingStatistic, "it is part of a moving average that corrects its bias");
  if (is_single && (IsCounterName(part) || IsCounterName(key_part)))
    meaning.Decide(Role::kCounter, "by its name");
  if (meaning.role == Role::kCounter &&
      (IsOptimizerCounterName(part) || IsOptimizerCounterName(key_part)))
    meaning.is_optimizer_counter = true;
  if (IsAnyOf(WithoutNumber(part).stem,
              {"moving_mean", "moving_variance", "moving_stddev", "running_mean", "running_var",
               "renorm_mean", "renorm_stddev"})) {
    meaning.Decide(Role::kMovingStatistic, "by its name");
  }
  if (IsAmongMetrics(tensor.key)) meaning.Decide(Role::kOther, "it belongs to a metric");
  if (is_real && !tensor.shape.empty())
    meaning.Decide(Role::kWeight, "it is a floating-point array, and nothing says otherwise");
  meaning.Decide(Role::kOther, "it is not a floating-point array, and nothing identifies it");
}

}  // namespace

std::vector<Meaning> InferMeanings(const Checkpoint& checkpoint, const Graph* graph,
                                   std::vector<absl::Status>& problems) {
  std::vector<Meaning> meanings = LargeVector<Meaning>(checkpoint.tensors().size());
  if (absl::Status applied = ApplyObjectGraph(checkpoint, graph, meanings); !applied.ok())
    problems.push_back(std::move(applied));
  if (graph != nullptr) ApplyGraph(checkpoint, *graph, meanings);
  ParallelForMany(meanings.size(), [&](size_t i) {
    if (meanings[i].evidence != nullptr || meanings[i].trainable == true) return;
    if (const auto found = FindSlotByName(checkpoint, TensorAt(i))) {
      meanings[i].DecideSlot(found->weight, found->slot,
                             found->weight ? "it is named as a slot of this weight"
                                           : "it is named as a slot, but its weight is not known");
    }
  });
  if (graph != nullptr) ApplyPlacement(checkpoint, *graph, meanings);
  for (const Meaning& meaning : meanings) {
    if (meaning.role == Role::kSlot && meaning.slot_of)
      meanings[IndexOf(*meaning.slot_of)].Decide(Role::kWeight, "an optimizer keeps slots for it");
  }
  ParallelForMany(meanings.size(), [&](size_t i) {
    DecideByNameAndType(checkpoint, checkpoint.tensors()[i], meanings[i]);
  });
  return meanings;
}

}  // namespace ckptscope
