#include "core/formats/tensorflow/meaning/groups.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <variant>

#include "core/formats/tensorflow/files/wire_shapes.h"

namespace ckptscope {
namespace {

// A Keras 3 export stores each weight a second time under this scope.
constexpr std::string_view kSessionScope = "_all_variables/";

bool IsSessionCopy(const TensorInfo& tensor) { return tensor.key.starts_with(kSessionScope); }

// Identifies a tensor's values by their checksum or, if there is none, by their origins.
using Content = std::variant<ChecksumValue, std::vector<Origin>>;

Content ContentOf(const Checkpoint& checkpoint, TensorId tensor) {
  const std::optional<ChecksumValue> crc = checkpoint.StoredChecksum({tensor, 0});
  return crc ? Content(*crc) : Content(checkpoint.OriginsOf(tensor));
}

bool HasGaps(const TensorInfo& tensor) {
  return !tensor.slices.empty() && tensor.StoredElementCount() < ElementCount(tensor.shape);
}

bool CanOverlay(const Checkpoint& checkpoint, std::span<const TensorId> pieces) {
  const TensorInfo& first = checkpoint.tensor(pieces.front());
  std::vector<Box> slices;
  for (const TensorId id : pieces) {
    const TensorInfo& piece = checkpoint.tensor(id);
    if (piece.dtype != first.dtype || piece.shape != first.shape) return false;
    slices.insert(slices.end(), piece.slices.begin(), piece.slices.end());
  }
  return !AnyOverlap(slices);
}

// A variable scope gives each partition of a slot a key of its own.
void GroupSlotPieces(const Checkpoint& checkpoint, std::span<const Meaning> meanings,
                     std::vector<TensorGroup>& groups) {
  std::map<std::pair<TensorId, std::string_view>, std::vector<TensorId>> slots;
  for (size_t i = 0; i < meanings.size(); ++i) {
    if (meanings[i].slot_of && HasGaps(checkpoint.tensors()[i]))
      slots[{*meanings[i].slot_of, meanings[i].slot}].push_back(TensorAt(i));
  }
  for (auto& [slot, pieces] : slots) {
    if (!CanOverlay(checkpoint, pieces)) {
      // A second optimizer has a slot of the same name.
      std::vector<TensorId> fitting;
      for (const TensorId piece : pieces) {
        fitting.push_back(piece);
        if (!CanOverlay(checkpoint, fitting)) fitting.pop_back();
      }
      pieces = std::move(fitting);
    }
    if (pieces.size() > 1) groups.push_back({std::move(pieces)});
  }
}

// A copy has the name, the shape and the values of its original.
void GroupSessionCopies(const Checkpoint& checkpoint, std::span<const Meaning> meanings,
                        std::vector<TensorGroup>& groups) {
  const auto first = std::ranges::lower_bound(checkpoint.tensors(), kSessionScope, std::less<>(),
                                              &TensorInfo::key);
  if (first == checkpoint.tensors().end() || !IsSessionCopy(*first)) return;
  std::multimap<std::tuple<std::string_view, Shape, Content>, TensorId> originals;
  for (const bool copies : {false, true}) {
    for (size_t i = 0; i < meanings.size(); ++i) {
      const TensorInfo& tensor = checkpoint.tensors()[i];
      if (IsSessionCopy(tensor) != copies || tensor.slices.size() != 1) continue;
      const std::tuple identity(std::string_view(meanings[i].name), tensor.shape,
                                ContentOf(checkpoint, TensorAt(i)));
      if (!copies) {
        originals.emplace(identity, TensorAt(i));
      } else if (const auto original = originals.extract(identity)) {
        groups.push_back({{original.mapped(), TensorAt(i)}, /*are_copies=*/true});
      }
    }
  }
}

}  // namespace

std::vector<TensorGroup> FindGroups(const Checkpoint& checkpoint,
                                    std::span<const Meaning> meanings) {
  std::vector<TensorGroup> groups;
  GroupSlotPieces(checkpoint, meanings, groups);
  GroupSessionCopies(checkpoint, meanings, groups);
  return groups;
}

}  // namespace ckptscope
