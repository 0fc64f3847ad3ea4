#include "core/warmstart/loaded_values.h"

#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"

namespace ckptscope {
namespace {

TensorHandle Adapted(const TensorHandle& stored, const Load& load, const TensorHandle& fill) {
  const TensorHandle values = Cast(stored, fill.info().dtype);
  if (load.vocabulary) return Rearranged(fill, values, load.axis, load.vocabulary->moves);
  if (!load.overlaps) return Resliced(values, fill.info());
  const std::optional<Box> common =
      Intersect(WholeBox(values.info().shape), WholeBox(fill.info().shape));
  return common ? Overlaid(fill, values, {*common}) : fill;
}

}  // namespace

TensorHandle SourceValues(const Mapping& mapping, size_t item) {
  const Load& load = mapping.loads[item];
  const Side& source = mapping.SourceOf(item);
  if (!load.conversion) return source.ValuesOf(load.origin.value());
  std::vector<TensorHandle> pieces;
  for (const auto& [origin, steps, is_zero] : load.conversion->pieces) {
    const TensorHandle values = LaidOut(source.ValuesOf(origin), steps);
    pieces.push_back(is_zero ? Constant(values.info(), 0) : values);
  }
  if (pieces.size() > 1)
    pieces.front() = load.conversion->is_sum ? Added(pieces[0], pieces[1]) : Stacked(pieces);
  return LaidOut(pieces.front(), load.conversion->after);
}

TensorHandle LoadedValues(const Mapping& mapping, size_t item, const TensorHandle& fill,
                          const TensorHandle& fresh) {
  const Load& load = mapping.loads[item];
  if (load.derived) return Constant(fill.info(), *load.derived);
  TensorHandle values = Adapted(SourceValues(mapping, item), load, fill);
  if (load.parts.empty()) return values;
  const auto names = mapping.target().GraphNamesOf(item);
  std::vector<Box> parts;
  parts.reserve(load.parts.size());
  for (const size_t part : load.parts)
    parts.push_back(names[part].part.value_or(WholeBox(fill.info().shape)));
  return Overlaid(fresh, values, std::move(parts));
}

}  // namespace ckptscope
