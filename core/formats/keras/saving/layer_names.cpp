#include "core/formats/keras/saving/layer_names.h"

#include <algorithm>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/model/meaning.h"
#include "core/output/edit_record.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

bool IsWithinAny(std::span<const std::string> path, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(path, [&](const std::string& part) { return IsAnyOf(part, parts); });
}

// As in layers[2].name, layers[2].config.name, or the name of a wrapped layer.
bool IsOwnNameOfLayer(const JsonString& string) {
  std::span<const std::string> path = string.path;
  if (string.is_key || path.empty() || path.back() != "name") return false;
  path = path.first(path.size() - 1);
  if (!path.empty() && path.back() == "config") path = path.first(path.size() - 1);
  if (!path.empty() && IsAnyOf(path.back(), {"layer", "backward_layer", "cell"})) return true;
  // An old Sequential model's configuration is the list itself.
  return path.size() > 1 && IsAnyOf(path[path.size() - 2], {"layers", "config"}) &&
         path.back().find_first_not_of("0123456789") == std::string::npos;
}

// A layer's name starts each reference to one of its outputs.
bool IsReferenceToLayer(const JsonString& string) {
  return !string.is_key &&
         IsWithinAny(string.path, {"inbound_nodes", "input_layers", "output_layers"}) &&
         string.path.back() == "0";
}

bool IsKeyOfLoss(const JsonString& string) {
  return string.is_key && !string.path.empty() &&
         IsAnyOf(string.path.back(), {"loss", "loss_weights", "metrics", "weighted_metrics"}) &&
         !IsAnyOf(string.text, {"class_name", "config", "module"});
}

void ForEachJsonString(const std::string& json, absl::FunctionRef<void(const JsonString&)> visit) {
  ReplaceJsonStrings(json, "", [&](const JsonString& string) {
    visit(string);
    return std::nullopt;
  }).IgnoreError();
}

}  // namespace

absl::StatusOr<std::string> ModelConfigOf(const KerasContents& contents) {
  constexpr int64_t kLargestConfig = 64 << 20;
  if (!contents.config) return contents.TextOf("", "model_config");
  if (contents.config->size() > kLargestConfig)
    return absl::ResourceExhaustedError("config.json is above the limit of " +
                                        FormatBytes(kLargestConfig));
  CKPT_ASSIGN_OR_RETURN(std::string text,
                        contents.config->ReadString({0, contents.config->size()}));
  return NormalizeTextFile(std::move(text));
}

std::set<std::string> LayerNamesOf(const KerasContents& contents) {
  std::set<std::string> names;
  ForEachJsonString(ModelConfigOf(contents).value_or(""), [&](const JsonString& string) {
    if (IsOwnNameOfLayer(string)) names.emplace(string.text);
  });
  for (const auto& [group, attributes] : contents.groups) {
    if (group.ends_with("/vars") && !group.starts_with("optimizer"))
      names.insert(contents.TextOf(group, "name"));
    for (std::string& name : contents.ListOf(group, "layer_names")) names.insert(std::move(name));
  }
  names.erase("");
  return names;
}

std::string LegacyPathAfter(const std::string& path, const LayerRenames& layers) {
  constexpr std::string_view kOfWholeModel = "model_weights/";
  const size_t start = path.starts_with(kOfWholeModel) ? kOfWholeModel.size() : 0;
  return path.substr(0, start) + WithLayersRenamed(path.substr(start), layers);
}

absl::StatusOr<std::string> ConfigAfter(const std::string& json, const std::string& model,
                                        const LayerRenames& layers) {
  // Outputs that have keys of their own take their losses by those keys.
  std::set<std::string> output_keys;
  ForEachJsonString(model, [&](const JsonString& string) {
    if (string.is_key && string.path.size() == 2 && string.path[1] == "output_layers")
      output_keys.emplace(string.text);
  });
  return ReplaceJsonStrings(json, "the model's configuration",
                            [&](const JsonString& string) -> std::optional<std::string> {
                              const auto renamed = layers.find(std::string(string.text));
                              if (renamed == layers.end()) return std::nullopt;
                              const bool is_name =
                                  IsOwnNameOfLayer(string) || IsReferenceToLayer(string) ||
                                  (IsKeyOfLoss(string) && !output_keys.contains(renamed->first));
                              return is_name ? std::optional(renamed->second) : std::nullopt;
                            });
}

}  // namespace ckptscope
