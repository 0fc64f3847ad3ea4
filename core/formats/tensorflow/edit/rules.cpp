#include "core/formats/tensorflow/edit/rules.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/edit/computed/computed.h"
#include "core/formats/tensorflow/edit/object_renamer.h"
#include "core/formats/tensorflow/files/wire_shapes.h"
#include "core/formats/tensorflow/meaning/describe.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "core/formats/tensorflow/saving/graph_fit.h"

namespace ckptscope {
namespace {

// For a name-based checkpoint. The graph data is updated with the keys, so that roles survive an
// edit.
class GraphRules : public EditRules {
 public:
  explicit GraphRules(const Model& model) : graph_(GraphOf(model)) {}

  bool IsValidKey(std::string_view key) const override {
    return !key.empty() && !IsSliceKey(key) && key != kObjectGraphKey;
  }

  void AfterCast(Editor& editor, DType dtype) override {
    editor.Note("Your model must declare these variables as " + DTypeName(dtype) + ".");
  }

  void AfterSlicing(Editor& editor, DType dtype) override {
    if (!CanReassemble(dtype))
      editor.Note(fmt::format("TensorFlow restores sliced {} only into identical slices.",
                              DTypeName(dtype)));
  }

  void AfterRekey(const NewNames& keys) override {
    if (!graph_) return;
    std::map<std::string, GraphVariable> moved;
    for (const auto& [from, to] : keys) {
      if (auto variable = graph_->variables.extract(from)) {
        GraphVariable& renamed = moved[to] = std::move(variable.mapped());
        renamed.name = ShortKey(to);
        renamed.fetch.clear();
      }
    }
    graph_->variables.merge(moved);
    for (auto& [key, variable] : graph_->variables) {
      for (std::string* link :
           {&variable.applied_to, &variable.placed_with, &variable.moves_towards}) {
        if (const auto found = keys.find(*link); found != keys.end()) *link = found->second;
      }
    }
  }

  absl::StatusOr<std::shared_ptr<const Model>> Finish(Editor& editor) override {
    if (graph_)
      std::erase_if(graph_->variables,
                    [&](const auto& each) { return !editor.tensors().contains(each.first); });
    auto data = std::make_shared<GraphData>();
    data->graph = graph_;
    return std::make_shared<const Model>(editor.model().save(), Assemble(editor.tensors()), data);
  }

 private:
  std::optional<Graph> graph_;
};

// For an object-based checkpoint, whose object graph must change with the keys.
class ObjectRules final : public GraphRules {
 public:
  using GraphRules::GraphRules;

  absl::StatusOr<std::string> KeyForNew(Editor& editor, const std::string& name) override {
    CKPT_RETURN_IF_ERROR(Load(editor));
    return AddVariableObject(PathForName(name), name, objects_);
  }

  absl::StatusOr<std::optional<std::string>> KeyOfPiece(Editor& editor, VariableId weight,
                                                        VariableId member,
                                                        int64_t number) override {
    if (member != weight) return std::nullopt;
    CKPT_RETURN_IF_ERROR(Load(editor));
    const std::string_view path = ObjectPathOf(editor.model().SubjectOf(weight));
    if (!HasObject(objects_, path))
      return absl::InvalidArgumentError(
          "the variable's key does not show where its pieces would go in the object graph");
    return AddVariableObject(fmt::format("{}_{}", path, number),
                             fmt::format("{}_{}", editor.PathOf(weight), number), objects_);
  }

  absl::Status Rename(Editor& editor, const Step& step, Renamer& rename) override {
    CKPT_RETURN_IF_ERROR(Load(editor));
    return RenameObjects(editor, step, rename, objects_);
  }

  void AfterDrop(Editor& editor, const Step& step, std::span<const VariableId> dropped) override {
    if (step.subject.text.find("optimizer") == std::string::npos) return;
    std::vector<VariableId> weights;
    for (const VariableId variable : dropped) {
      if (editor.model().SubjectOf(variable).find("/_trainable_variables/") != std::string::npos &&
          editor.PathOf(variable).find(step.subject.text) == std::string::npos)
        weights.push_back(variable);
    }
    if (weights.empty()) return;
    editor.Note(
        fmt::format("Keras 3 stores the model's own weights under the optimizer, so this drops {}. "
                    "Stripping the optimizer keeps them.",
                    editor.List(weights)));
  }

  absl::Status AfterImport(Editor& editor, Editor& source) override {
    auto& added = dynamic_cast<ObjectRules&>(source.rules());
    CKPT_RETURN_IF_ERROR(added.Load(source));
    CKPT_RETURN_IF_ERROR(Load(editor));
    return MergeObjects(added.objects_, objects_);
  }

  absl::Status AddOptimizerParts(Editor& editor, std::set<VariableId>& state) override {
    CKPT_RETURN_IF_ERROR(Load(editor));
    // Keys cannot decide this, since Keras 3 stores the model's own weights below the optimizer.
    for (const std::string& key : KeysBehindOptimizers(objects_)) {
      const std::optional<size_t> found = editor.inventory().FindKey(key);
      if (!found) continue;
      const Item& item = editor.inventory()[*found];
      if (!item.IsModelState() && item.role != Role::kMovingAverage && !item.IsGlobalStep())
        state.insert(item.variable);
    }
    return absl::OkStatus();
  }

  absl::Status AfterStrippingOptimizer(Editor& editor) override {
    CKPT_RETURN_IF_ERROR(Load(editor));
    CutOptimizers(editor.tensors(), objects_);
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<const Model>> Finish(Editor& editor) override {
    const bool has_lost_keys = std::ranges::any_of(
        editor.model().stored().tensors(),
        [&](const TensorInfo& was) { return !editor.tensors().contains(was.key); });
    if ((IsLoaded() || has_lost_keys) && editor.tensors().contains(std::string(kObjectGraphKey))) {
      CKPT_RETURN_IF_ERROR(Load(editor));
      PruneObjects(editor.tensors(), objects_);
      editor.tensors()[std::string(kObjectGraphKey)] = Text(objects_.SerializeAsString());
    }
    return GraphRules::Finish(editor);
  }

  // A restore would fail on variables that the object graph names but the checkpoint lacks.
  absl::Status AddBookkeeping(const Model& original, TensorsByKey& tensors) override {
    const TensorHandle stored{original.shared_stored(),
                              original.stored().Find(kObjectGraphKey).value()};
    if (stored.info().slices.empty()) return absl::OkStatus();
    CKPT_ASSIGN_OR_RETURN(wire::ObjectGraph graph, ReadObjects(stored));
    const bool has_changed = PruneObjects(tensors, graph);
    tensors[std::string(kObjectGraphKey)] = has_changed ? Text(graph.SerializeAsString()) : stored;
    return absl::OkStatus();
  }

 private:
  bool IsLoaded() const { return !objects_.objects().empty(); }

  // The object graph is read on first use, so that a step that does not need it leaves its bytes
  // alone.
  absl::Status Load(Editor& editor) {
    if (IsLoaded()) return absl::OkStatus();
    const auto stored = editor.tensors().find(std::string(kObjectGraphKey));
    if (stored == editor.tensors().end()) return absl::DataLossError("the object graph is lost");
    CKPT_ASSIGN_OR_RETURN(objects_, ReadObjects(stored->second));
    return absl::OkStatus();
  }

  wire::ObjectGraph objects_;
};

}  // namespace

std::unique_ptr<EditRules> TensorFlowEditRules(const Model& model) {
  if (model.has_positional_keys()) return std::make_unique<ObjectRules>(model);
  return std::make_unique<GraphRules>(model);
}

}  // namespace ckptscope
