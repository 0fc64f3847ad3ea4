#include "core/edit/revision.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/consequences.h"
#include "core/edit/steps/steps.h"

namespace ckptscope {
namespace {

using StepFunction = absl::Status (*)(Editor&, const Step&);

StepFunction FunctionFor(Step::Action action) {
  // In the order of Step::Action.
  constexpr auto kFunctions = std::to_array<StepFunction>(
      {StripOptimizer,  ResetOptimizer,     UseAverages,       DropVariables,    KeepVariables,
       RenameVariables, SetValues,          SetGlobalStep,     InitializeValues, ReplaceNonFinite,
       LoadArray,       CastVariables,      ResizeAxis,        RemapAxis,        JoinPieces,
       SplitIntoPieces, PartitionVariables, ImportVariables,   AverageSaves,     EvictRows,
       EvictRows,       EvictRows,          RepartitionTables, RepairTables,     TransposeMatrices,
       MergeLora,       DropLostTensors});
  static_assert(kFunctions.size() == static_cast<size_t>(Step::Action::kDropLost) + 1);
  return kFunctions.at(static_cast<size_t>(action));
}

TensorInfo InfoUnder(const std::string& key, const TensorHandle& tensor) {
  TensorInfo info = tensor.info();
  info.key = key;
  return info;
}

std::string LayoutText(const TensorInfo& info) {
  return fmt::format(
      "{} {}{}", DTypeName(info.dtype), FormatShape(info.shape),
      info.slices.size() > 1 ? fmt::format(" in {} slices", info.slices.size()) : "");
}

}  // namespace

absl::Status CheckEditable(const Save& save) {
  return save.has_values ? absl::OkStatus()
                         : absl::InvalidArgumentError(fmt::format(
                               "{} is a {}, with no values to edit", save.address.text(),
                               save.format->holds_summaries ? "summary" : "graph"));
}

absl::StatusOr<Revision> Revision::Of(std::shared_ptr<const Model> model) {
  CKPT_RETURN_IF_ERROR(CheckEditable(model->save()));
  const Checkpoint& stored = model->stored();
  Revision revision{.original = model, .inputs = InputFiles(model->save())};
  if (!stored.is_listing_complete()) revision.gap = stored.problems().front();
  for (size_t i = 0; i < stored.tensors().size(); ++i) {
    revision.tensors.emplace_hint(revision.tensors.end(), stored.tensors()[i].key,
                                  TensorHandle{model->shared_stored(), TensorAt(i)});
  }
  revision.model = std::move(model);
  revision.original_bytes = revision.Bytes();
  return revision;
}

bool Revision::IsUntouched(const std::string& key) const {
  const auto found = tensors.find(key);
  return found != tensors.end() && found->second.checkpoint == original->shared_stored() &&
         found->second.info().key == key;
}

int64_t Revision::Bytes() const {
  int64_t bytes = 0;
  for (const TensorInfo& tensor : model->stored().tensors())
    bytes = SaturatingAdd(bytes, tensor.bytes);
  return bytes;
}

absl::StatusOr<Revision> Apply(const Revision& base, const Step& step, const Work& work) {
  // Each step may wrap a tensor once more, and a read recurses through all the wrappers.
  constexpr int kMostSteps = 2000;
  if (base.step_count >= kMostSteps)
    return absl::ResourceExhaustedError(fmt::format(
        "an edit has at most {} steps; save it, and edit the result", FormatCount(kMostSteps)));
  if (step.action != Step::Action::kDropLost) CKPT_RETURN_IF_ERROR(base.gap);
  Editor editor(base, work);
  CKPT_RETURN_IF_ERROR(editor.rules().CheckStep(editor, step));
  CKPT_RETURN_IF_ERROR(FunctionFor(step.action)(editor, step));
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  CKPT_ASSIGN_OR_RETURN(Revision next, std::move(editor).Finish());
  next.gap = absl::OkStatus();
  std::ranges::move(ConsequencesOf(base, next), std::back_inserter(next.notes));
  return next;
}

std::string TensorChange::Summary(const Model& model) const {
  if (kind == Kind::kDropped) return "dropped";
  if (kind == Kind::kAdded) return "new: " + LayoutText(after);
  if (kind == Kind::kRenamed) return "→ " + Printable(model.ShortKey(after.key));
  if (model.IsBookkeeping(before.key)) return "follows";
  const std::string was = LayoutText(before);
  return was == LayoutText(after) ? "new values" : was + " → " + LayoutText(after);
}

std::vector<TensorChange> ChangesBetween(const Revision& before, const Revision& after) {
  using enum TensorChange::Kind;
  std::vector<TensorChange> changes;
  std::multimap<Origin, TensorInfo> gone;
  const auto origin_of = [](const TensorHandle& tensor) {
    return Origin{tensor.checkpoint.get(), tensor.id};
  };
  for (const auto& [key, tensor] : before.tensors) {
    if (!after.tensors.contains(key)) gone.emplace(origin_of(tensor), InfoUnder(key, tensor));
  }
  for (const auto& [key, tensor] : after.tensors) {
    if (const auto was = before.tensors.find(key); was != before.tensors.end()) {
      if (was->second != tensor)
        changes.push_back({kChanged, InfoUnder(key, was->second), InfoUnder(key, tensor)});
    } else if (const auto moved = gone.extract(origin_of(tensor))) {
      changes.push_back({kRenamed, moved.mapped(), InfoUnder(key, tensor)});
    } else {
      changes.push_back({kAdded, {}, InfoUnder(key, tensor)});
    }
  }
  for (auto& [origin, info] : gone) changes.push_back({kDropped, std::move(info), {}});
  std::ranges::sort(changes, NaturalLess, &TensorChange::key);
  return changes;
}

}  // namespace ckptscope
