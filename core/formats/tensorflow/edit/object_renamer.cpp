#include "core/formats/tensorflow/edit/object_renamer.h"

#include <ranges>
#include <set>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/edit/steps/steps.h"
#include "core/formats/tensorflow/meaning/keys.h"

namespace ckptscope {
namespace {

// Returns the rename if the two names differ in exactly one component.
std::optional<EdgeRename> DifferingPart(const std::string& from, const std::string& to) {
  const std::vector<std::string> old_parts = absl::StrSplit(from, '/');
  const std::vector<std::string> new_parts = absl::StrSplit(to, '/');
  if (old_parts.size() != new_parts.size()) return std::nullopt;
  const auto [old_part, new_part] = std::ranges::mismatch(old_parts, new_parts);
  if (old_part == old_parts.end() || !std::equal(old_part + 1, old_parts.end(), new_part + 1))
    return std::nullopt;
  return EdgeRename{*old_part, *new_part, static_cast<int>(old_parts.end() - old_part)};
}

MaybeName WithPartRenamed(const std::string& name, const std::optional<EdgeRename>& rename) {
  if (!rename) return std::nullopt;
  std::vector<std::string> parts = absl::StrSplit(name, '/');
  const auto last = std::ranges::find(parts | std::views::reverse, rename->from);
  if (last == parts.rend()) return std::nullopt;
  *last = rename->to;
  return absl::StrJoin(parts, "/");
}

class ObjectRenamer {
 public:
  ObjectRenamer(Editor& editor, const Step& step, Renamer& rename)
      : editor_(editor), model_(editor.model()), step_(step), rename_(rename) {}

  absl::Status Run(wire::ObjectGraph& objects) {
    for (const VariableId variable : editor_.variables()) Plan(variable);
    for (const VariableId variable : editor_.variables()) PlanSlot(variable);
    CKPT_RETURN_IF_ERROR(rename_.status());
    const bool names_an_edge = PlanNamedEdges(objects);
    const NewNames keys = NewKeys();
    if (keys.empty() && names_.empty() && !names_an_edge) return NothingRenamed(step_);
    CKPT_RETURN_IF_ERROR(CheckNamesAreFree());

    CKPT_ASSIGN_OR_RETURN(int edges, MoveObjects(paths_, objects));
    for (const auto& [edge, paths] : edges_) {
      CKPT_ASSIGN_OR_RETURN(const int renamed, RenameEdges(edge, paths, objects));
      edges += renamed;
    }
    if (edges == 0) {
      editor_.Note(
          "No edge of the object graph has this name, so the same program restores these variables "
          "as before. To rename an edge, use the name that appears in the stored keys.");
    }
    Relabel(objects);
    return editor_.Rekey(keys);
  }

 private:
  std::string PathOf(VariableId variable) const {
    return std::string(ObjectPathOf(editor_.KeyOf(model_.variable(variable).tensors.front())));
  }

  void Plan(VariableId variable) {
    const std::string path = PathOf(variable);
    if (path.find(kSlotMark) != std::string::npos) return;
    const std::string& shown = editor_.PathOf(variable);
    const bool has_own_name = !model_.variable(variable).slot_of &&
                              model_.NameOf(variable) == model_.meaning(variable).name &&
                              model_.variable(variable).table == nullptr;
    MaybeName new_path = rename_(path);
    MaybeName new_name =
        has_own_name && step_.subject.by != Subject::By::kKey ? rename_(shown) : std::nullopt;
    if (new_path && !new_name && has_own_name)
      new_name = WithPartRenamed(shown, DifferingPart(path, *new_path));
    if (new_name && !new_path) {
      const std::optional<EdgeRename> edge = DifferingPart(shown, *new_name);
      new_path = WithPartRenamed(path, edge);
      if (edge && !new_path && MovesWithItsScope(shown, *edge)) edges_[*edge].insert(path);
    }
    paths_[path] = new_path.value_or(path);
    if (new_name) names_[variable] = *std::move(new_name);
    // Each shard of a table is an object of its own.
    if (const KeyedTable* table = model_.variable(variable).table) {
      for (const TensorId ids : table->keys) {
        const std::string shard(ObjectPathOf(editor_.KeyOf(ids)));
        paths_[shard] = rename_(shard).value_or(shard);
      }
    }
  }

  // A key gives only the shortest path to a variable, which in Keras 3 is through the optimizer. So
  // also look for the step's subject among the edges.
  bool PlanNamedEdges(const wire::ObjectGraph& objects) {
    if (rename_.is_pattern()) return false;
    std::vector<std::string> named = {step_.subject.text};
    if (step_.subject.text.empty()) named = TopPaths(objects);
    bool has_any = false;
    for (const std::string& path : named) {
      const MaybeName moved = rename_(path);
      if (!moved || moved->empty() || !HasObject(objects, path) || HasObject(objects, *moved))
        continue;
      paths_[path] = *moved;
      has_any = true;
    }
    return has_any;
  }

  // An edge leads to a whole layer, so renaming only one of the layer's variables must not rename
  // the edge.
  bool MovesWithItsScope(const std::string& shown, const EdgeRename& edge) {
    std::string scope = shown;
    for (int part = 1; part < edge.depth; ++part) scope.resize(scope.rfind('/'));
    return edge.depth == 1 || rename_(scope) || rename_(scope + "/");
  }

  void PlanSlot(VariableId slot) {
    const std::string path = PathOf(slot);
    if (const size_t mark = path.find(kSlotMark); mark != std::string::npos) {
      const auto weight = paths_.find(path.substr(0, mark));
      const std::string rest = path.substr(mark + kSlotMark.size());
      slot_paths_[path] =
          fmt::format("{}{}{}", weight != paths_.end() ? weight->second : path.substr(0, mark),
                      kSlotMark, rename_(rest).value_or(rest));
    }
    const std::optional<VariableId> weight = model_.variable(slot).slot_of;
    if (!weight || !names_.contains(*weight)) return;
    // In Keras 2, only the slot's name links the slot to its weight.
    if (MaybeName name = SlotNameAfterRename(model_.meaning(slot).name,
                                             model_.meaning(*weight).name, names_.at(*weight)))
      names_[slot] = *std::move(name);
  }

  std::string Renamed(const std::string& key) const {
    const std::string path(ObjectPathOf(key));
    for (const NewNames* paths : {&paths_, &slot_paths_}) {
      if (const auto found = paths->find(path); found != paths->end())
        return found->second + key.substr(path.size());
    }
    return key;
  }

  NewNames NewKeys() const {
    NewNames keys;
    for (const TensorInfo& tensor : model_.stored().tensors()) {
      if (std::string key = Renamed(tensor.key); key != tensor.key)
        keys[tensor.key] = std::move(key);
    }
    return keys;
  }

  absl::Status CheckNamesAreFree() const {
    std::set<std::string_view> taken;
    for (const VariableId variable : editor_.variables()) {
      if (!names_.contains(variable)) taken.insert(editor_.PathOf(variable));
    }
    for (const auto& [variable, name] : names_) {
      if (name.empty()) return absl::InvalidArgumentError("a variable needs a name");
      if (!model_.variable(variable).slot_of && !taken.insert(name).second)
        return absl::AlreadyExistsError(Quoted(name) + " exists already");
    }
    return absl::OkStatus();
  }

  void Relabel(wire::ObjectGraph& objects) const {
    for (auto& object : *objects.mutable_objects()) {
      for (auto& value : *object.mutable_values()) {
        const std::optional<TensorId> tensor = model_.stored().Find(value.key());
        const auto name = tensor ? names_.find(model_.VariableOf(*tensor)) : names_.end();
        if (name != names_.end()) value.set_variable_name(name->second);
        value.set_key(Renamed(value.key()));
      }
    }
  }

  Editor& editor_;
  const Model& model_;
  const Step& step_;
  Renamer& rename_;
  NewNames paths_;       // Every variable that is reached through edges.
  NewNames slot_paths_;  // The slots that are keyed under their weight.
  std::map<VariableId, std::string> names_;
  std::map<EdgeRename, std::set<std::string>> edges_;  // Edges that appear in no key.
};

}  // namespace

absl::Status RenameObjects(Editor& editor, const Step& step, Renamer& rename,
                           wire::ObjectGraph& objects) {
  return ObjectRenamer(editor, step, rename).Run(objects);
}

}  // namespace ckptscope
