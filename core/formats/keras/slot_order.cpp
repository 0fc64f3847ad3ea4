#include "core/formats/keras/slot_order.h"

#include <ranges>

#include <fmt/format.h>

namespace ckptscope {
namespace {

SlotLayout OwnBlocksOf(const OptimizerConfig& optimizer) {
  static const std::map<std::string, SlotBlock> kBlocks = {
      {"Adamax", {"m", "u"}},
      {"Adadelta", {"accum_grad", "accum_var"}},
      {"Ftrl", {"accumulator", "linear"}},
      {"SGD", {"momentum"}},
      {"Lion", {"momentum"}},
      {"Adagrad", {"accumulator"}},
      {"RMSProp", {"rms"}},
      {"Adafactor", {"vr", "vc", "v"}}};
  if (IsKinOfAdam(optimizer.name))
    return optimizer.is_amsgrad ? SlotLayout{{"m", "v"}, {"vhat"}} : SlotLayout{{"m", "v"}};
  if (!kBlocks.contains(optimizer.name)) return {};
  SlotLayout blocks = {kBlocks.at(optimizer.name)};
  if (optimizer.name == "RMSProp" && optimizer.has_momentum) blocks.push_back({"momentum"});
  if (optimizer.is_centered) blocks.push_back({"mg"});
  return blocks;
}

// Slots that cannot be named are numbered, so that they still pair between two saves.
SlotLayout WithNumbers(SlotLayout layout) {
  int number = 0;
  for (SlotBlock& block : layout) {
    for (std::string& slot : block) {
      if (slot.empty()) slot = fmt::format("slot_{}", ++number);
    }
  }
  return layout;
}

// The slots of one weight.
struct SlotSet {
  Shape shape;
  std::vector<std::pair<TensorId, std::string_view>> slots;
};

bool AreFactorsOf(const Shape& rows, const Shape& columns, const Shape& matrix) {
  if (matrix.size() < 2) return false;
  Shape without_rows = matrix;
  without_rows.erase(without_rows.end() - 2);
  return rows == Shape(matrix.begin(), matrix.end() - 1) && columns == without_rows;
}

// Empty unless the arrays are exactly the slots of `count` weights.
std::vector<SlotSet> SplitIntoSets(const Checkpoint& checkpoint, std::span<const TensorId> arrays,
                                   const SlotLayout& layout, size_t count) {
  const auto shape_at = [&](size_t i) -> const Shape& {
    return checkpoint.tensor(arrays[i]).shape;
  };
  std::vector<SlotSet> sets(count);
  for (const SlotBlock& block : layout) {
    for (SlotSet& set : sets) {
      std::span<const std::string> names = block;
      // Adafactor has factors only for a matrix.
      if (block.front() == "vr") {
        if (arrays.size() > 2 && AreFactorsOf(shape_at(0), shape_at(1), shape_at(2))) {
          set.slots.insert(set.slots.end(), {{arrays[0], names[0]}, {arrays[1], names[1]}});
          arrays = arrays.subspan(2);
        }
        names = names.last(1);
      }
      for (const std::string& name : names) {
        if (arrays.empty() || (!set.shape.empty() && set.shape != shape_at(0))) return {};
        set.shape = shape_at(0);
        set.slots.emplace_back(arrays.front(), name);
        arrays = arrays.subspan(1);
      }
    }
  }
  return arrays.empty() ? sets : std::vector<SlotSet>();
}

std::vector<SlotSet> SplitIntoSets(const Checkpoint& checkpoint, std::span<const TensorId> arrays,
                                   const SlotLayout& layout) {
  constexpr size_t kMostFactored = 10'000;
  size_t for_each = 0;
  for (const SlotBlock& block : layout) for_each += block.size();
  const size_t fewest = arrays.size() / for_each;
  const bool varies = layout.back().front() == "vr" && arrays.size() <= kMostFactored;
  for (size_t count = fewest; count <= (varies ? arrays.size() / (for_each - 2) : fewest);
       ++count) {
    if (std::vector<SlotSet> sets = SplitIntoSets(checkpoint, arrays, layout, count); !sets.empty())
      return sets;
  }
  return {};
}

using TrainedWeights = std::vector<std::optional<TensorId>>;

// How the trained layers are chosen, the most reliable way first.
enum class LayerChoice : std::uint8_t { kNotFrozen, kAll, kThoseThatFit, kByShapeAlone };

// Goes from the last layer to the first, since it is mostly the first layers that are frozen.
std::optional<TrainedWeights> MatchLayers(const Checkpoint& checkpoint,
                                          std::span<const SlotSet> sets,
                                          std::span<const TrainedLayer> layers,
                                          LayerChoice choice) {
  const auto fits = [&](std::optional<TensorId> weight, const SlotSet& set) {
    return !weight || checkpoint.tensor(*weight).shape == set.shape;
  };
  TrainedWeights weights(sets.size());
  for (const TrainedLayer& layer : std::views::reverse(layers)) {
    const size_t count = layer.weights.size();
    if (choice == LayerChoice::kNotFrozen && layer.is_frozen) continue;
    if (count <= sets.size() && std::ranges::equal(layer.weights, sets.last(count), fits)) {
      sets = sets.first(sets.size() - count);
      std::ranges::copy(layer.weights, weights.begin() + std::ssize(sets));
    } else if (choice != LayerChoice::kThoseThatFit) {
      return std::nullopt;
    }
  }
  return sets.empty() ? std::optional(weights) : std::nullopt;
}

// A subclassed model's order is in no file, but a shape may occur only once.
TrainedWeights MatchUniqueShapes(const Checkpoint& checkpoint, std::span<const SlotSet> sets,
                                 std::span<const TrainedLayer> layers) {
  std::map<Shape, std::pair<TrainedWeights, std::vector<size_t>>> by_shape;
  for (const TrainedLayer& layer : layers) {
    for (const std::optional<TensorId>& weight : layer.weights) {
      if (weight) by_shape[checkpoint.tensor(*weight).shape].first.push_back(weight);
    }
  }
  for (size_t i = 0; i < sets.size(); ++i) by_shape[sets[i].shape].second.push_back(i);
  TrainedWeights weights(sets.size());
  for (const auto& [shape, alike] : by_shape) {
    if (alike.first.size() == 1 && alike.second.size() == 1)
      weights[alike.second.front()] = alike.first.front();
  }
  return weights;
}

}  // namespace

bool IsKinOfAdam(std::string_view optimizer) {
  return IsAnyOf(optimizer, {"Adam", "AdamW", "Lamb", "Nadam"});
}

std::vector<SlotLayout> PossibleLayoutsOf(const OptimizerConfig& optimizer) {
  const SlotLayout own = OwnBlocksOf(optimizer);
  if (optimizer.has_options && !own.empty()) {
    SlotLayout first;
    if (optimizer.has_average) first.push_back({std::string(kAverageSlot)});
    if (optimizer.accumulates_gradients) first.push_back({std::string(kGradientSumSlot)});
    SlotLayout all = first;
    all.insert(all.end(), own.begin(), own.end());
    // Keras 3's SGD has no slots of its own without momentum.
    return optimizer.name == "SGD" && !first.empty() ? std::vector<SlotLayout>{all, first}
                                                     : std::vector<SlotLayout>(1, all);
  }
  std::vector<SlotLayout> layouts;
  for (const SlotBlock& middle : own.empty() ? SlotLayout{{"", ""}, {""}} : own) {
    // Another block of single slots could not be told from the optimizer's own.
    const SlotBlock among_others = middle.size() == 1 ? SlotBlock{""} : middle;
    layouts.push_back(WithNumbers({middle}));
    for (const auto& [before, after] : {std::pair(0, 1), {1, 0}, {1, 1}, {2, 0}, {2, 1}}) {
      SlotLayout layout(before, {""});
      layout.push_back(among_others);
      layout.insert(layout.end(), after, {IsKinOfAdam(optimizer.name) ? "vhat" : ""});
      layouts.push_back(WithNumbers(layout));
    }
  }
  return layouts;
}

void TieByOrder(const Checkpoint& checkpoint, std::span<const TensorId> arrays,
                std::span<const SlotLayout> layouts, std::span<const TrainedLayer> layers,
                std::string_view optimizer, std::span<Meaning> meanings) {
  using enum LayerChoice;
  for (const LayerChoice choice : {kNotFrozen, kAll, kThoseThatFit, kByShapeAlone}) {
    for (const SlotLayout& layout : layouts) {
      const std::vector<SlotSet> sets = SplitIntoSets(checkpoint, arrays, layout);
      const std::optional<TrainedWeights> weights =
          choice == kByShapeAlone ? MatchUniqueShapes(checkpoint, sets, layers)
                                  : MatchLayers(checkpoint, sets, layers, choice);
      if (sets.empty() || !weights) continue;
      for (size_t i = 0; i < sets.size(); ++i) {
        for (const auto& [tensor, slot] : sets[i].slots) {
          meanings[IndexOf(tensor)].DecideSlot((*weights)[i], {optimizer, slot},
                                               "its place in the optimizer's list");
          meanings[IndexOf(tensor)].is_tie_guessed = (*weights)[i].has_value();
        }
      }
      return;
    }
  }
}

void RecordAdam(const OptimizerConfig& optimizer, Description& description) {
  RecordedAdam adam = optimizer.adam;
  adam.counter = description.global_step;
  for (size_t i = 0; i < description.meanings.size(); ++i) {
    if (description.meanings[i].slot == "m") description.adam_by_slot[TensorAt(i)] = adam;
  }
}

}  // namespace ckptscope
