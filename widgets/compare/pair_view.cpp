#include "widgets/compare/pair_view.h"

namespace ckptscope::ui {

std::optional<std::array<TensorHandle, 2>> PairRef::values() const {
  if (!pair()) return std::nullopt;
  const auto& [a, b] = comparison().pairs()[*pair()];
  if (!a || !b || !IsNumeric(comparison().a()[*a].dtype) || !IsNumeric(comparison().b()[*b].dtype))
    return std::nullopt;
  return std::array{comparison().a().JoinedValuesOf(*a), comparison().b().JoinedValuesOf(*b)};
}

std::optional<std::array<TensorHandle, 2>> PairRef::cells() const {
  auto both = values();
  if (!both || comparison().ItemOf(*pair()).table != nullptr) return std::nullopt;
  const Shape& ofA = both->front().info().shape;
  const Shape& ofB = both->back().info().shape;
  return ofA.size() == ofB.size() && ElementCount(OverlapOf(ofA, ofB)) > 0 ? both : std::nullopt;
}

std::vector<size_t> PairRef::weightsWithSlots() const {
  std::vector<size_t> weights;
  for (NodeId member = node; compared && member < compared->branches->tree.node(node).end;
       ++member) {
    const std::optional<size_t> own = compared->branches->itemOf(member);
    if (own && !comparison().SlotsOf(*own).empty()) weights.push_back(*own);
  }
  return weights;
}

}  // namespace ckptscope::ui
