#include "core/formats/keras/saving/edit_rules.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/edit/steps/editor.h"
#include "core/edit/steps/record_rules.h"
#include "core/edit/steps/renamer.h"
#include "core/formats/keras/layouts.h"
#include "core/formats/keras/saving/layer_names.h"
#include "core/model/slot_names.h"

namespace ckptscope {
namespace {

class KerasRules final : public RecordRules {
 public:
  using RecordRules::RecordRules;

  absl::Status CheckStep(const Editor& editor, const Step& step) const override {
    using enum Step::Action;
    if (step.action == kJoin || step.action == kSplit || step.action == kImport)
      return absl::InvalidArgumentError(
          "a Keras file holds only the variables of its model's layers, so none can be added; warm "
          "start the new model instead");
    return RecordRules::CheckStep(editor, step);
  }

  void AfterDrop(Editor& editor, const Step& /*step*/,
                 std::span<const VariableId> dropped) override {
    const auto layer_of = [](const std::string& key) { return key.substr(0, key.rfind("/vars/")); };
    std::set<std::string> layers;
    for (const auto& [key, tensor] : editor.tensors()) layers.insert(layer_of(key));
    for (const VariableId variable : dropped) {
      const std::string layer = layer_of(editor.model().SubjectOf(variable));
      const NumberedName name = WithoutNumber(layer);
      const std::string next = fmt::format("{}_{}", name.stem, name.number + 1);
      if (!layers.contains(layer) && layers.contains(next))
        editor.Note(
            fmt::format("Keras finds layers by their class and position, and {} keeps its number. "
                        "Load the copy "
                        "into the same model with skip_mismatch=True; to fill a model without that "
                        "layer, warm start it.",
                        Printable(next)));
    }
  }

  void AfterCast(Editor& editor, DType /*dtype*/) override {
    editor.Note(
        "Keras converts the values to each layer's dtype as it loads them, so the cast makes only "
        "the file smaller.");
  }

  absl::Status Rename(Editor& editor, const Step& step, Renamer& rename) override {
    const KerasContents contents = KerasContentsOf(editor.original().stored());
    // From a layer's name now to its name in the original.
    NewNames layers;
    for (const std::string& name : LayerNamesOf(contents))
      layers[record().layers.contains(name) ? record().layers.at(name) : name] = name;
    NewNames renamed;
    for (const auto& [name, original] : layers) {
      if (MaybeName other = NewLayerName(name, step, rename)) renamed[name] = *std::move(other);
    }
    CKPT_RETURN_IF_ERROR(rename.status());
    if (renamed.empty())
      return absl::NotFoundError(
          fmt::format("no layer is renamed by {}; in a Keras file, only a layer can get another "
                      "name, and it stays in its place",
                      Quoted(step.subject.text)));
    std::set<std::string> taken;
    for (const auto& [name, original] : layers) {
      const std::string& now = renamed.contains(name) ? renamed.at(name) : name;
      if (now != name && (now.empty() || now == "." || now.find('/') != std::string::npos))
        return absl::InvalidArgumentError(Quoted(now) + " cannot be a layer's name");
      if (!taken.insert(now).second)
        return absl::AlreadyExistsError(fmt::format("a layer is already called {}", Quoted(now)));
      if (now != name) record().layers[original] = now;
    }
    return HasLegacyLayout(contents) ? editor.Rekey(LegacyKeys(editor, renamed)) : absl::OkStatus();
  }

 private:
  // The tree shows a layer within its scopes, which may come before both names.
  static MaybeName NewLayerName(const std::string& name, const Step& step, Renamer& rename) {
    if (rename.is_pattern()) return rename(name);
    const std::string& from = step.subject.text;
    const std::string scope = from.substr(0, from.size() - LastPart(from).size());
    if (LastPart(from) != name || step.value == from) return std::nullopt;
    return step.value.substr(step.value.starts_with(scope) ? scope.size() : 0);
  }

  // The legacy layout has the layers' names in its keys, and a weight's name in those of its slots.
  static NewNames LegacyKeys(const Editor& editor, const NewNames& layers) {
    const Model& model = editor.model();
    NewNames keys;
    for (const VariableId variable : editor.variables()) {
      const std::string& key = model.SubjectOf(variable);
      std::string now = key.starts_with("optimizer_weights/") ? key : LegacyPathAfter(key, layers);
      if (const std::optional<VariableId> weight = model.variable(variable).slot_of) {
        const std::string& name = model.meaning(*weight).name;
        for (const char* mark : {"/", "_"}) {
          const std::string old = absl::StrReplaceAll(name, {{"/", mark}});
          if (const size_t at = key.rfind(old); at != std::string::npos)
            now = std::string(key).replace(
                at, old.size(),
                absl::StrReplaceAll(WithLayersRenamed(name, layers), {{"/", mark}}));
        }
      }
      if (now != key) keys[key] = now;
    }
    return keys;
  }

  void Respell(const Model& /*original*/, const std::string& /*key*/, TensorId /*place*/,
               Meaning& meaning) const override {
    meaning.name = WithLayersRenamed(meaning.name, record().layers);
  }
};

}  // namespace

std::unique_ptr<EditRules> KerasEditRules(const Model& model) {
  return std::make_unique<KerasRules>(model);
}

}  // namespace ckptscope
