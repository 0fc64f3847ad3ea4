#include "core/formats/tensorflow/meaning/slot_keys.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/formats/tensorflow/meaning/keys.h"
#include "core/model/meaning.h"

namespace ckptscope {
namespace {

struct Family {
  std::string_view suffix;  // As in TF1's keys, and in its training ops.
  std::string_view optimizer;
  std::array<std::string_view, 4> slots;

  int size() const { return static_cast<int>(std::ranges::find(slots, "") - slots.begin()); }
};

constexpr auto kFamilies = std::to_array<Family>({
    {"Adam", "Adam", {"m", "v"}},
    {"AdamW", "AdamW", {"m", "v"}},
    {"AdamWithAmsgrad", "Adam", {"m", "v", "vhat"}},
    {"AdamAsync", "AdamAsync", {"m", "v", "beta1_power", "beta2_power"}},
    {"LazyAdam", "LazyAdam", {"m", "v"}},
    {"Nadam", "Nadam", {"m", "v"}},
    {"AdaMax", "Adamax", {"m", "u"}},
    {"adam_m", "BERT's Adam", {"m"}},
    {"adam_v", "BERT's Adam", {"v"}},
    {"Adagrad", "Adagrad", {"accumulator"}},
    {"AdagradV2", "Adagrad", {"accumulator"}},
    {"ProximalAdagrad", "Adagrad", {"accumulator"}},
    {"AdagradDecay", "AdagradDecay", {"accumulator", "decay_count"}},
    {"Adadelta", "Adadelta", {"accum", "accum_update"}},
    {"Ftrl", "Ftrl", {"accum", "linear"}},
    {"FtrlV2", "Ftrl", {"accum", "linear"}},
    {"Momentum", "Momentum", {"momentum"}},
    {"KerasMomentum", "SGD", {"momentum"}},
    {"RMSProp", "RMSProp", {"rms", "momentum"}},
    {"CenteredRMSProp", "RMSProp", {"mg", "rms", "momentum"}},
    {"ExponentialMovingAverage", "", {kAverageSlot}},
});

constexpr auto kKerasSlots =
    std::to_array<std::string_view>({"m", "v", "vhat", "momentum", "rms", "mg", "accumulator",
                                     "linear", "accum_grad", "accum_var"});

const Family* FamilyOf(std::string_view suffix) {
  const auto* found = std::ranges::find(kFamilies, suffix, &Family::suffix);
  return found != kFamilies.end() ? found : nullptr;
}

// Matches "part_3", or a form that a variable scope has truncated, such as "t_3".
bool IsPartitionMark(std::string_view part) {
  const std::string_view stem = WithoutNumber(part).stem;
  return stem != part && std::string_view("part").ends_with(stem);
}

// Keys are sorted, so a weight is usually just before its slots. Looking there saves a search.
std::optional<TensorId> FindJustBefore(const Checkpoint& checkpoint, TensorId slot,
                                       std::string_view key) {
  constexpr size_t kMostSlots = 4;
  for (size_t back = 1; back <= std::min(kMostSlots, IndexOf(slot)); ++back) {
    if (const TensorId id = TensorAt(IndexOf(slot) - back); checkpoint.tensor(id).key == key)
      return id;
  }
  return std::nullopt;
}

// Stores the scopes before the weight's name in `front`. For a table, finds its values tensor.
std::optional<TensorId> FindWeight(const Checkpoint& checkpoint, std::string_view path,
                                   bool may_be_table, std::string_view& front) {
  std::optional<TensorId> found;
  ForEachTail(path, [&](std::string_view scopes, std::string_view name) {
    front = scopes;
    found = checkpoint.Find(name);
    if (!found && may_be_table) found = checkpoint.Find(std::string(name) + "-values");
    if (!found && IsPartitionMark(LastPart(name)))
      found = checkpoint.Find(name.substr(0, name.rfind('/')));
    return found.has_value();
  });
  return found;
}

// A fallback for when the object graph cannot be read.
std::optional<NamedSlot> FindObjectSlot(const Checkpoint& checkpoint, const TensorInfo& tensor) {
  const std::string_view path = ShortKey(tensor.key);
  const std::string suffix = tensor.key.substr(path.size());
  if (suffix.empty()) return std::nullopt;
  if (const size_t mark = path.find(kSlotMark); mark != std::string_view::npos)
    return NamedSlot{checkpoint.Find(std::string(path.substr(0, mark)) + suffix),
                     GuessLinkedSlot(LastPart(path))};
  const size_t list = path.rfind("/_variables/");
  if (list == std::string_view::npos || tensor.shape.empty() ||
      !checkpoint.Find(fmt::format("{}/_iterations{}", path.substr(0, list), suffix)))
    return std::nullopt;
  return NamedSlot{std::nullopt, {.is_guessed = true}};
}

// Mesh TensorFlow appends a slot's suffix without a slash.
std::optional<NamedSlot> FindMeshSlot(const Checkpoint& checkpoint, std::string_view key) {
  for (const std::string_view suffix : {"_slot_vr", "_slot_vc", "_slot_v", "_slot_m"}) {
    if (!key.ends_with(suffix)) continue;
    if (const auto weight = checkpoint.Find(key.substr(0, key.size() - suffix.size()))) {
      return NamedSlot{weight, {"Adafactor", suffix.substr(suffix.rfind('_') + 1)}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<SlotKind> SlotOfSuffix(std::string_view suffix,
                                     absl::FunctionRef<bool(const std::string&)> exists) {
  const auto [stem, number] = WithoutNumber(suffix);
  const Family* family = FamilyOf(stem);
  if (family == nullptr) return std::nullopt;
  if (stem == "RMSProp" && exists("RMSProp_2") && !exists("RMSProp_3")) {
    return SlotKind{stem, std::array{"rms", "mg", "momentum"}.at(number % 3)};
  }
  return SlotKind{family->optimizer, family->slots.at(number % family->size())};
}

std::optional<SlotKind> SlotOfOp(std::string_view op, int position) {
  const Family* family = FamilyOf(op);
  if (family == nullptr || position >= family->size()) return std::nullopt;
  return SlotKind{family->optimizer, family->slots.at(position)};
}

bool IsKnownSlot(std::string_view name) {
  const auto has_it = [&](const Family& family) {
    return std::ranges::count(family.slots, name) > 0;
  };
  return !name.empty() &&
         (std::ranges::count(kKerasSlots, name) > 0 || std::ranges::any_of(kFamilies, has_it));
}

SlotKind GuessLinkedSlot(std::string_view name) {
  return {name == "m" || name == "v" ? "Adam" : "", name == "average" ? kAverageSlot : name, true};
}

void ForEachTail(std::string_view path,
                 absl::FunctionRef<bool(std::string_view, std::string_view)> visit) {
  constexpr int kMostScopes = 8;
  size_t start = 0;
  for (int scopes = 0; scopes <= kMostScopes; ++scopes) {
    if (visit(path.substr(0, std::max<size_t>(start, 1) - 1), path.substr(start))) return;
    start = path.find('/', start) + 1;
    if (start == 0) return;
  }
}

std::optional<NamedSlot> FindSlotByName(const Checkpoint& checkpoint, TensorId tensor) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  const std::string_view key = info.key;
  if (const auto mesh = FindMeshSlot(checkpoint, key)) return mesh;
  if (const auto of_object = FindObjectSlot(checkpoint, info)) return of_object;
  const size_t slash = key.rfind('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const std::string_view path = key.substr(0, slash);
  const std::string_view suffix = key.substr(slash + 1);
  const auto exists = [&](const std::string& other) {
    return checkpoint.Find(fmt::format("{}/{}", path, other)).has_value();
  };

  const std::optional<SlotKind> tf1 = SlotOfSuffix(suffix, exists);
  const auto* keras = std::ranges::find(kKerasSlots, suffix);
  const NumberedName numbered = WithoutNumber(suffix);
  if (!tf1 && keras == kKerasSlots.end() && numbered.stem != "Adafactor") return std::nullopt;
  std::string_view front;
  const bool is_power = tf1 && IsOptimizerCounterName(tf1->name) && ElementCount(info.shape) == 1;
  std::optional<TensorId> weight = FindJustBefore(checkpoint, tensor, path);
  if (!weight) weight = FindWeight(checkpoint, path, is_power, front);
  if (!weight) return std::nullopt;
  const bool has_same_shape = checkpoint.tensor(*weight).shape == info.shape;

  if (numbered.stem == "Adafactor") {
    // In order: m if there is momentum, then either v, or vr and vc.
    const bool is_last = !exists(fmt::format("Adafactor_{}", int64_t{numbered.number} + 1));
    const std::array names = has_same_shape ? std::array{"m", "v"} : std::array{"vr", "vc"};
    return NamedSlot{weight, {"Adafactor", names.at(is_last ? 1 : 0)}};
  }
  if (!has_same_shape && !is_power) return std::nullopt;
  if (tf1) return NamedSlot{weight, *tf1};
  const std::optional<std::string_view> optimizer = KnownOptimizer(LastPart(front));
  return optimizer ? std::optional(NamedSlot{weight, {*optimizer, *keras}}) : std::nullopt;
}

}  // namespace ckptscope
