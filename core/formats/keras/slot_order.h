#pragma once

#include "core/formats/keras/config.h"

namespace ckptscope {

// The weights that an optimizer would train in one layer, in its order.
struct TrainedLayer {
  // None stands for a factor of LoRA, which has slots but is not stored.
  std::vector<std::optional<TensorId>> weights;
  bool is_frozen = false;
};

// An optimizer's list of arrays is a sequence of blocks. A block has these slots for the first
// weight, then for the second, and so on.
using SlotBlock = std::vector<std::string>;
using SlotLayout = std::vector<SlotBlock>;

// The layouts that the numbered form of this optimizer may have, the likeliest first.
std::vector<SlotLayout> PossibleLayoutsOf(const OptimizerConfig& optimizer);

// Names each of `arrays` and ties it to a weight, as a guess, if a layout fits their shapes.
void TieByOrder(const Checkpoint& checkpoint, std::span<const TensorId> arrays,
                std::span<const SlotLayout> layouts, std::span<const TrainedLayer> layers,
                std::string_view optimizer, std::span<Meaning> meanings);

bool IsKinOfAdam(std::string_view optimizer);

// Gives every slot m the optimizer's settings and its counter of steps.
void RecordAdam(const OptimizerConfig& optimizer, Description& description);

}  // namespace ckptscope
