#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/edit/steps/renamer.h"
#include "core/edit/steps/steps.h"
#include "core/model/names/name_matcher.h"

namespace ckptscope {
namespace {

// `name` is the table's name, which its key stems start with.
MaybeName KeyInTable(const KeyedTable& own, std::string_view key, const std::string& name,
                     const std::string& renamed) {
  if (key.starts_with(name)) return renamed + std::string(key.substr(name.size()));
  // A Recommenders-Addons slot has its own scope, and the last component of its key starts with the
  // last component of the table's name.
  const std::string_view last = LastPart(key);
  if (own.layout != KeyedTable::Layout::kRecommendersAddons || !last.starts_with(LastPart(name)))
    return std::nullopt;
  return fmt::format("{}{}{}", key.substr(0, key.size() - last.size()), LastPart(renamed),
                     last.substr(LastPart(name).size()));
}

MaybeName KeyOfMember(const Variable& owner, std::string_view key, const std::string& name,
                      const MaybeName& renamed, Renamer& rename) {
  MaybeName followed;
  if (renamed && owner.table != nullptr) followed = KeyInTable(*owner.table, key, name, *renamed);
  if (renamed && owner.table == nullptr)
    followed = key == name ? renamed : SlotNameAfterRename(key, name, *renamed);
  if (followed &&
      (key.starts_with(name + "/") ? followed->starts_with(*renamed) : key.starts_with(name)))
    return followed;
  // The rename may still apply to an optimizer's scope before the weight's name, or to a slot's
  // suffix.
  if (followed) return rename.is_pattern() ? followed : rename(*followed).value_or(*followed);
  return owner.table != nullptr && !renamed ? std::nullopt : rename(key);
}

absl::Status CheckNewTableName(const Variable& variable, const std::string& name) {
  if (variable.table == nullptr || variable.table->layout != KeyedTable::Layout::kDeepRec ||
      name.find("part_") == std::string::npos)
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("DeepRec would read the \"part_\" in {} as a partition marker", Quoted(name)));
}

}  // namespace

absl::Status EditRules::Rename(Editor& editor, const Step& step, Renamer& rename) {
  const Model& model = editor.model();
  NewNames keys;
  // Two tables with the same name would merge, even if their keys differ.
  std::map<std::string, bool> is_new_name;
  for (const VariableId weight : editor.variables()) {
    if (model.variable(weight).slot_of) continue;
    const std::string& name = model.SubjectOf(weight);
    MaybeName renamed = rename(name);
    if (!renamed && step.subject.by != Subject::By::kKey) renamed = rename(editor.PathOf(weight));
    if (renamed) CKPT_RETURN_IF_ERROR(CheckNewTableName(model.variable(weight), *renamed));
    const auto [taken, is_free] = is_new_name.emplace(renamed.value_or(name), renamed.has_value());
    if (!is_free && (renamed || taken->second))
      return absl::AlreadyExistsError(Quoted(taken->first) + " exists already");
    for (const VariableId member : editor.WithSlots({weight})) {
      for (const TensorId tensor : model.variable(member).tensors) {
        const std::string& key = editor.KeyOf(tensor);
        if (MaybeName new_key = KeyOfMember(model.variable(member), key, name, renamed, rename))
          keys[key] = *std::move(new_key);
      }
    }
  }
  CKPT_RETURN_IF_ERROR(rename.status());
  return keys.empty() ? NothingRenamed(step) : editor.Rekey(keys);
}

absl::Status RenameVariables(Editor& editor, const Step& step) {
  if (step.value.find("//") != std::string::npos)
    return absl::InvalidArgumentError(Quoted(step.value) + " has an empty part");
  if (step.subject.by == Subject::By::kPattern && step.value.find("$1") != std::string::npos)
    return absl::InvalidArgumentError("a group is written \\1, not $1");
  Renamer rename(step);
  return editor.rules().Rename(editor, step, rename);
}

}  // namespace ckptscope
