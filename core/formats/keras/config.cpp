#include "core/formats/keras/config.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

namespace ckptscope {
namespace {

// A value of any type, or none. Asking for what it does not have gives the default.
class ConfigValue {
 public:
  explicit ConfigValue(const rapidjson::Value* value) : value_(value) {}

  bool exists() const { return value_ != nullptr && !value_->IsNull(); }
  ConfigValue operator[](const char* key) const {
    if (!exists() || !value_->IsObject()) return ConfigValue(nullptr);
    const auto found = value_->FindMember(key);
    return ConfigValue(found != value_->MemberEnd() ? &found->value : nullptr);
  }
  std::vector<ConfigValue> Items() const {
    std::vector<ConfigValue> items;
    for (rapidjson::SizeType i = 0; exists() && value_->IsArray() && i < value_->Size(); ++i)
      items.emplace_back(&(*value_)[i]);
    return items;
  }
  std::string Text() const { return exists() && value_->IsString() ? value_->GetString() : ""; }
  bool Flag(bool usual) const { return exists() && value_->IsBool() ? value_->GetBool() : usual; }
  double Number(double usual) const {
    return exists() && value_->IsNumber() ? value_->GetDouble() : usual;
  }

 private:
  const rapidjson::Value* value_;
};

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
void AddLayer(ConfigValue layer, const std::string& group, bool is_outer_trainable, int depth,
              KerasConfig& all) {
  constexpr int kDeepest = 32;
  if (!layer.exists() || depth > kDeepest) return;
  const ConfigValue config = layer["config"];
  const bool is_trainable = is_outer_trainable && config["trainable"].Flag(true);
  const std::string kind = GroupNameOfClass(layer["class_name"].Text());
  all.layers[group] = {.kind = kind,
                       .name = config["name"].Text(),
                       .order = std::ssize(all.layers),
                       .is_trainable = is_trainable,
                       .has_gamma = config["scale"].Flag(true),
                       .has_lora = config["lora_rank"].Number(0) > 0};
  const std::string inside = group.empty() ? "" : group + '/';
  if (kind == "bidirectional") {
    for (const std::string way : {"forward_", "backward_"}) {
      const ConfigValue own = config[(way + "layer").c_str()];
      const std::string path = fmt::format("{}{}layer", inside, way);
      AddLayer(own.exists() ? own : config["layer"], path, is_trainable, depth + 1, all);
      if (all.layers.contains(path) && !all.layers[path].name.starts_with(way))
        all.layers[path].name.insert(0, way);
    }
    return;
  }
  for (const char* wrapped : {"layer", "cell"})
    AddLayer(config[wrapped], inside + wrapped, is_trainable, depth + 1, all);
  std::map<std::string, int> counts;
  // An old Sequential model's configuration is the list itself.
  for (const ConfigValue& item : (config["layers"].exists() ? config["layers"] : config).Items()) {
    const std::string name = GroupNameOfClass(item["class_name"].Text());
    const int count = counts[name]++;
    AddLayer(item,
             fmt::format("{}layers/{}{}", inside, name, count > 0 ? fmt::format("_{}", count) : ""),
             is_trainable, depth + 1, all);
  }
}

OptimizerConfig OptimizerOf(ConfigValue optimizer) {
  if (optimizer["config"]["inner_optimizer"].exists())
    optimizer = optimizer["config"]["inner_optimizer"];
  const ConfigValue config = optimizer["config"];
  // Keras 2 writes "Custom>Adam" into a legacy file.
  const std::string name = optimizer["class_name"].Text();
  return {.name = std::string(KnownOptimizer(name.substr(name.rfind('>') + 1)).value_or("")),
          .has_options = config.exists(),
          .has_average = config["use_ema"].Flag(false),
          .accumulates_gradients = config["gradient_accumulation_steps"].Number(0) > 0,
          .is_amsgrad = config["amsgrad"].Flag(false),
          .has_momentum = config["momentum"].Number(0) != 0,
          .is_centered = config["centered"].Flag(false),
          .adam = {.beta1 = config["beta_1"].Number(0.9),
                   .beta2 = config["beta_2"].Number(0.999),
                   .epsilon = config["epsilon"].Number(1e-7)}};
}

}  // namespace

std::string GroupNameOfClass(std::string_view class_name) {
  std::string name;
  for (size_t i = 0; i < class_name.size(); ++i) {
    const bool is_before_lower =
        i + 1 < class_name.size() && absl::ascii_islower(class_name[i + 1]);
    if (i > 0 && absl::ascii_isupper(class_name[i]) &&
        (is_before_lower || absl::ascii_islower(class_name[i - 1])))
      name += '_';
    name += absl::ascii_tolower(class_name[i]);
  }
  return name;
}

absl::Status KerasConfig::Read(const std::string& text) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag>(text.c_str());
  if (document.HasParseError())
    return absl::DataLossError(fmt::format("the model's configuration is not JSON at byte {}: {}",
                                           document.GetErrorOffset(),
                                           rapidjson::GetParseError_En(document.GetParseError())));
  const ConfigValue root(&document);
  if (root["class_name"].exists()) AddLayer(root, "", true, 0, *this);
  for (const ConfigValue& own : {root["compile_config"]["optimizer"], root["optimizer_config"]}) {
    if (own.exists()) optimizer = OptimizerOf(own);
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
