#include "widgets/session/document.h"

#include "core/analysis/plots/unit_matrix.h"

namespace ckptscope::ui {
namespace {

std::vector<int32_t> countWeights(const Document& document) {
  std::vector<int32_t> counts(document.tree.size());
  for (NodeId node = document.tree.size() - 1; node != NameTree::kRoot; --node) {
    const std::optional<TensorId> tensor = document.tree.node(node).tensor;
    if (tensor && document.meaningOf(*tensor).role == Role::kWeight) ++counts[node];
    counts[document.tree.node(node).parent] += counts[node];
  }
  return counts;
}

std::vector<bool> changedNodes(const Document& document) {
  std::vector<bool> isChanged(document.tree.size());
  const auto stored = document.model->stored().tensors();
  for (size_t i = 0; i < stored.size(); ++i) {
    if (document.revision->IsUntouched(stored[i].key)) continue;
    for (NodeId node = document.nodeOfStored(TensorAt(i)).value_or(NameTree::kRoot);
         !isChanged[node]; node = document.tree.node(node).parent)
      isChanged[node] = true;
  }
  return isChanged;
}

}  // namespace

DocumentPtr Document::make(std::shared_ptr<const Model> model, bool showsKeys,
                           RevisionPtr revision) {
  std::optional<VariableView> view;
  if (!showsKeys) view.emplace(*model);
  auto checkpoint = view ? view->checkpoint() : model->shared_stored();
  NameTree tree = view ? view->MakeTree(*model) : NameTree::OfKeys(*model);
  Summary summary = Summary::Of(*model);
  const auto document = std::make_shared<Document>(
      Document{std::move(model), std::move(view), std::move(checkpoint), std::move(tree),
               std::move(summary), std::move(revision)});
  document->weightCounts = countWeights(*document);
  if (document->revision) document->isChanged = changedNodes(*document);
  return document;
}

VariableId Document::variableOf(TensorId tensor) const {
  return view ? view->VariableAt(tensor) : model->VariableOf(tensor);
}

const Meaning& Document::meaningOf(TensorId tensor) const {
  return view ? model->meaning(view->VariableAt(tensor)) : model->meaning(tensor);
}

std::vector<TensorId> Document::storedTensorsOf(TensorId tensor) const {
  if (!view) return {tensor};
  const auto& tensors = model->variable(view->VariableAt(tensor)).tensors;
  return {tensors.begin(), tensors.end()};
}

std::optional<TensorId> Document::storedEquivalentOf(TensorId tensor) const {
  if (!view) return tensor;
  const std::vector<TensorId> parts = model->ValuesOf(view->VariableAt(tensor), {}).parts;
  return parts.size() == 1 ? std::optional(parts.front()) : std::nullopt;
}

std::optional<NodeId> Document::nodeOfStored(TensorId stored) const {
  return tree.Find(view ? view->TensorOf(model->VariableOf(stored)) : stored);
}

const std::vector<std::string>& Document::otherPathsOf(TensorId stored) const {
  return otherPaths->Get(0, [this] { return model->OtherPaths(); })[IndexOf(stored)];
}

TensorHandle TensorRef::asMatrix() const {
  return hasUnitsFirst() && info().shape.size() > 2 ? FlattenedToRows(handle()) : handle();
}

}  // namespace ckptscope::ui
