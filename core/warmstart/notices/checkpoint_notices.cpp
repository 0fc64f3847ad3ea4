// Notices for exporting a checkpoint. Unlike exported code, a checkpoint must also contain values
// for the variables that stay fresh.

#include <cstring>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/tensor/region.h"
#include "core/warmstart/notices/notice_parts.h"

namespace ckptscope {

namespace {

// Whether all elements are equal, as in fresh slots and biases. This usually stops within the first
// few values.
bool IsConstant(const TensorHandle& tensor) {
  std::vector<std::byte> first;
  bool is_constant = IsNumeric(tensor.info().dtype);
  const auto is_same = [&](const Region& region, int64_t /*first*/) {
    const size_t width = WidthOf(region.dtype);
    if (first.empty()) first.assign(region.NumberAt(0), region.NumberAt(0) + width);
    for (int64_t i = 0; i < region.count && is_constant; ++i)
      is_constant = std::memcmp(region.NumberAt(i), first.data(), width) == 0;
    return is_constant;
  };
  return is_constant &&
         ForEachRegion(*tensor.checkpoint, tensor.id, WholeBox(tensor.info().shape), {}, is_same)
             .ok() &&
         is_constant;
}

}  // namespace

void AddCheckpointNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  const Side& target = mapping.target();
  // Warns about the fresh items for which `holds` is true. Their names replace "{}" in `message`.
  const auto warn = [&](const char* kind, auto holds, const std::string& message,
                        std::vector<Remedy> remedies = {}) {
    std::vector<size_t> items;
    for (size_t i = 0; i < target.size(); ++i) {
      if (!mapping.loads[i].is_selected && holds(i)) items.push_back(i);
    }
    if (items.empty()) return;
    notices.push_back({kind, Severity::kWarning,
                       fmt::format(fmt::runtime(message), ListItems(target, items)), items.front(),
                       std::move(remedies)});
  };
  if (!mapping.inputs.HasFreshValues()) {
    warn(
        "left_out", [&](size_t i) { return target[i].IsModelState(); },
        "The checkpoint will lack {}: only a freshly initialised checkpoint as the target could "
        "give them values.");
    return;
  }
  if (const int64_t step = mapping.StepOfTarget(); step > 0) {
    warn(
        "fresh_is_trained",
        [&](size_t i) { return target[i].role != Role::kOther && !target[i].IsGlobalStep(); },
        "The target is at step " + FormatCount(step) +
            ", so {} will keep trained values and not be fresh.");
  }
  warn(
      "fresh_equals_source",
      [&](size_t i) {
        const std::optional<size_t> origin = mapping.loads[i].origin;
        return origin && target[i].role != Role::kOther &&
               !target.ValuesOf(i).info().slices.empty() &&
               HaveSameChecksums(target.ValuesOf(i), mapping.SourceOf(i).ValuesOf(*origin)) ==
                   true &&
               !IsConstant(target.ValuesOf(i));
      },
      "The target holds the source's own values for {}, so they will not be fresh.");
  warn("averages_stay_fresh",
       [&](size_t i) {
         return target[i].role == Role::kMovingAverage && target[i].weight &&
                mapping.loads[*target[i].weight].is_selected;
       },
       "The moving averages {} will keep the target's values, although their weights load.",
       {SetOptimizer(Plan::Carry::kCarried)});
}

}  // namespace ckptscope
