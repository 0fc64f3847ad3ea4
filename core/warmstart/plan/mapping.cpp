#include "core/warmstart/plan/mapping.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/analysis/global_step.h"
#include "core/base/text.h"
#include "core/warmstart/plan/pairings.h"

namespace ckptscope {

std::vector<size_t> Load::Origins() const {
  std::vector<size_t> items;
  if (origin) items.push_back(*origin);
  for (size_t i = 1; conversion && i < conversion->pieces.size(); ++i) {
    if (conversion->pieces[i].item != items.back()) items.push_back(conversion->pieces[i].item);
  }
  return items;
}

Item Mapping::ConvertedOriginOf(size_t item) const {
  Item origin = OriginOf(item);
  if (loads[item].conversion) origin.shape = loads[item].conversion->shape;
  return origin;
}

std::vector<size_t> Mapping::LoadedItems() const {
  std::vector<size_t> items;
  for (size_t i = 0; i < loads.size(); ++i) {
    if (loads[i].IsLoaded()) items.push_back(i);
  }
  return items;
}

int64_t Mapping::LoadedElements(size_t item) const {
  const Load& load = loads[item];
  Shape shape = load.conversion ? load.conversion->shape : OriginOf(item).shape;
  if (load.vocabulary || load.overlaps) {
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = std::min(shape[axis], target()[item].shape[axis]);
  }
  if (load.vocabulary) shape[load.axis] = load.vocabulary->kept;
  int64_t in_parts = 0;
  for (const size_t part : load.parts) {
    const std::optional<Box>& box = target().GraphNamesOf(item)[part].part;
    in_parts += box ? ElementCount(*box) : 0;
  }
  return in_parts > 0 ? std::min(in_parts, ElementCount(shape)) : ElementCount(shape);
}

absl::StatusOr<std::vector<size_t>> Mapping::ItemsMatching(std::string_view pattern,
                                                           const Work& work) const {
  return ItemsMatchingPattern(target(), pattern, work, [this](size_t i) {
    return loads[i].origin ? &OriginOf(i) : nullptr;
  });
}

absl::Status Mapping::CheckExportable() const {
  for (const RuleOutcome& outcome : outcomes) CKPT_RETURN_IF_ERROR(outcome.status);
  if (!target().model().stored().is_listing_complete())
    return target().model().stored().problems().front();
  const auto is_in_conflict = [](const Load& load) { return load.conflict != Conflict::kNone; };
  if (const auto first = std::ranges::find_if(loads, is_in_conflict); first != loads.end()) {
    const int64_t others = std::ranges::count_if(loads, is_in_conflict) - 1;
    if (first->conflict == Conflict::kUnreadable) return absl::DataLossError(first->why);
    return absl::FailedPreconditionError(
        others == 0 ? first->why
                    : fmt::format("{} (and {})", first->why, Counted(others, "more conflict")));
  }
  return absl::OkStatus();
}

int64_t Mapping::NewStep() const {
  for (size_t i = 0; i < loads.size(); ++i) {
    if (target()[i].IsGlobalStep() && loads[i].IsLoaded())
      return StepOfSource(loads[i].source).value_or(0);
  }
  return StepOfTarget();
}

int64_t Mapping::StepOfTarget() const {
  return inputs.HasFreshValues() ? KnownStepOf(target().model()).value_or(0) : 0;
}

std::optional<int64_t> Mapping::StepOfSource(size_t source) const {
  return KnownStepOf(inputs.sources[source]->model());
}

}  // namespace ckptscope
