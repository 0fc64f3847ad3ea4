#include "core/compare/rearranged.h"

#include <algorithm>

#include "core/model/names/layouts.h"
#include "core/tensor/computation.h"

namespace ckptscope {
namespace {

// The comparison names a quantized tensor's type as it is stored.
TensorHandle ShownAs(const TensorInfo& stored, const TensorHandle& values) {
  TensorInfo info = values.info();
  info.encoding = stored.encoding;
  return Computed(
      std::move(info), {&values, 1},
      [values](const Box& box, std::span<std::byte> out) { return ReadInto(values, box, out); });
}

bool HasInterleavedRows(const Inventory& side) {
  return std::ranges::any_of(side.model().description().meanings,
                             [](const Meaning& meaning) { return meaning.interleaved_rows > 0; });
}

}  // namespace

InventoryPtr RearrangedLike(const Inventory& a, InventoryPtr b, std::span<const ItemPair> pairs,
                            bool transposes, int64_t& changed) {
  if (!transposes && !HasInterleavedRows(a) && !HasInterleavedRows(*b)) return b;
  const Layouts wanted(a);
  const Layouts stored(*b);
  TensorsByKey tensors;
  for (const auto& [of_a, of_b] : pairs) {
    if (!of_a || !of_b) continue;
    const bool differ_in_rows =
        a.MeaningOf(*of_a).interleaved_rows != b->MeaningOf(*of_b).interleaved_rows;
    // A copy in another format keeps its key and its rows, but no longer says how they are ordered.
    if (differ_in_rows ? a[*of_a].key == (*b)[*of_b].key : !transposes) continue;
    const ConversionPtr conversion = ConversionOf(stored, *of_b, wanted, *of_a);
    if (!conversion || stored[*of_b].is_sum || conversion->is_sum) continue;
    ++changed;
    const Item& weight = (*b)[*of_b];
    std::vector<size_t> items = weight.slots;
    items.push_back(*of_b);
    for (const size_t item : items) {
      const TensorHandle values = b->ValuesOf(item);
      if (values.info().shape == weight.shape && IsNumeric(values.info().dtype))
        tensors[values.info().key] = ShownAs(
            values.info(), LaidOut(LaidOut(values, stored[*of_b].to_usual), conversion->after));
    }
  }
  if (tensors.empty()) return b;
  const Model& model = b->model();
  for (size_t i = 0; i < model.stored().tensors().size(); ++i)
    tensors.emplace(model.stored().tensors()[i].key, b->Stored(TensorAt(i)));
  return std::make_shared<const Inventory>(std::make_shared<const Model>(model, Assemble(tensors)),
                                           Inventory::Coverage::kEveryKey);
}

}  // namespace ckptscope
