#include "core/formats/tensorflow/saving/graph_fit.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "core/analysis/statistics/difference.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/tensorflow/meaning/keys.h"

namespace ckptscope {
namespace {

bool IsUntouched(const Model& original, const Checkpoint& edited, const std::string& key) {
  return edited.OriginsOf(edited.Find(key).value()) ==
         original.stored().OriginsOf(original.stored().Find(key).value());
}

// The two copies of a weight in a Keras 3 export are paired by name and values. If two weights have
// the same name and values, their copies cannot be told apart, so the weights must stay equal.
absl::StatusOr<std::string> FindDivergedCopies(const Model& original,
                                               const std::shared_ptr<const Checkpoint>& edited,
                                               const Work& work) {
  std::map<std::tuple<std::string, Shape, std::optional<ChecksumValue>>, std::string> firsts;
  for (const Variable& variable : original.variables()) {
    if (!variable.has_copies) continue;
    const TensorId tensor = variable.tensors.front();
    const TensorInfo& info = original.stored().tensor(tensor);
    const std::string& name = original.meaning(tensor).name;
    const std::string& first_key =
        firsts
            .try_emplace({name, info.shape, original.stored().StoredChecksum({tensor, 0})},
                         info.key)
            .first->second;
    if (first_key == info.key ||
        (IsUntouched(original, *edited, first_key) && IsUntouched(original, *edited, info.key)))
      continue;
    CKPT_ASSIGN_OR_RETURN(const Difference difference,
                          CompareTensors({edited, edited->Find(first_key).value()},
                                         {edited, edited->Find(info.key).value()}, {work.stop}));
    if (!difference.is_identical)
      return fmt::format(
          "two weights called {} had the same values, so their copies for Sessions cannot be told "
          "apart",
          Quoted(name));
  }
  return std::string();
}

absl::StatusOr<std::string> ObstacleToSavedModel(const Model& original,
                                                 const std::shared_ptr<const Checkpoint>& edited,
                                                 const Work& work) {
  if (std::string mismatch = FirstGraphMismatch(original, *edited); !mismatch.empty())
    return mismatch;
  for (const TensorInfo& tensor : edited->tensors()) {
    if (!original.stored().Find(tensor.key)) return Quoted(ShortKey(tensor.key)) + " is new";
    if (tensor.key == kObjectGraphKey && !IsUntouched(original, *edited, tensor.key))
      return "its objects have changed";
  }
  return FindDivergedCopies(original, edited, work);
}

}  // namespace

// A graph's Saver asks for every key that it saved, with the original dtype and shape.
std::string FirstGraphMismatch(const Model& original, const Checkpoint& edited) {
  for (size_t i = 0; i < original.stored().tensors().size(); ++i) {
    const TensorInfo& was = original.stored().tensors()[i];
    const VariableId variable = original.VariableOf(TensorAt(i));
    const std::optional<TensorId> found = edited.Find(was.key);
    const auto name = [&] { return Quoted(original.NameOf(variable)); };
    if (!found) return name() + " is gone or renamed";
    const TensorInfo& is = edited.tensor(*found);
    if (is.dtype != was.dtype) return fmt::format("{} is now {}", name(), DTypeName(is.dtype));
    // A keyed table takes any number of rows.
    const size_t free_axes = original.variable(variable).table != nullptr ? 1 : 0;
    if (!std::ranges::equal(is.shape | std::views::drop(free_axes),
                            was.shape | std::views::drop(free_axes)))
      return fmt::format("{} is now {}", name(), FormatShape(is.shape));
    if (is.slices.size() != was.slices.size() && !CanReassemble(is.dtype))
      return name() + " is now sliced differently";
  }
  return {};
}

absl::Status CheckFitsSavedModel(const Model& original,
                                 const std::shared_ptr<const Checkpoint>& edited,
                                 const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const std::string obstacle, ObstacleToSavedModel(original, edited, work));
  if (obstacle.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("the SavedModel's graph would no longer fit, since " +
                                       obstacle);
}

bool CanReassemble(DType dtype) {
  return (dtype <= DType::kBFloat16 && dtype != DType::kString) || dtype == DType::kComplex128;
}

}  // namespace ckptscope
