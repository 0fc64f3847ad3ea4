#include "core/formats/keras/config.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

// A JSON value of any type. Asking for what it does not have gives the default.
class ConfigValue {
 public:
  static absl::StatusOr<ConfigValue> Parse(const File& file) {
    constexpr int64_t kMostValues = 2'000'000;
    ConfigValue root;
    std::vector<ConfigValue*> above;
    int64_t count = 0;
    const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
      above.resize(path.size());
      ConfigValue& own = path.empty() ? root : above.back()->members_.emplace_back();
      above.push_back(&own);
      if (!path.empty()) own.key_ = path.back();
      own.value_ = value;
      if (const auto* text = std::get_if<std::string_view>(&value)) own.text_ = *text;
      return ++count <= kMostValues
                 ? absl::OkStatus()
                 : absl::ResourceExhaustedError(file.path() + " has too many values");
    };
    CKPT_RETURN_IF_ERROR(ReadJson(file, {0, file.size()}, visit).status());
    return root;
  }

  bool exists() const { return !std::holds_alternative<std::nullptr_t>(value_); }
  const ConfigValue& operator[](std::string_view key) const {
    static const ConfigValue kAbsent{};
    const auto found = std::ranges::find(members_, key, &ConfigValue::key_);
    return found != members_.end() ? *found : kAbsent;
  }
  std::span<const ConfigValue> Items() const {
    return std::span(members_).first(
        std::holds_alternative<JsonArrayStart>(value_) ? members_.size() : 0);
  }
  const std::string& Text() const { return text_; }
  bool Flag(bool usual) const {
    return std::holds_alternative<bool>(value_) ? std::get<bool>(value_) : usual;
  }
  double Number(double usual) const {
    if (const auto* whole = std::get_if<int64_t>(&value_)) return static_cast<double>(*whole);
    return std::holds_alternative<double>(value_) ? std::get<double>(value_) : usual;
  }

 private:
  std::string key_;
  JsonValue value_;  // A string's view is stale; `text_` has the string.
  std::string text_;
  std::vector<ConfigValue> members_;
};

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
void AddLayer(const ConfigValue& layer, const std::string& group, bool is_outer_trainable,
              int depth, KerasConfig& all) {
  constexpr int kDeepest = 32;
  if (!layer.exists() || depth > kDeepest) return;
  const ConfigValue& config = layer["config"];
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
      const ConfigValue& own = config[way + "layer"];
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

OptimizerConfig OptimizerOf(const ConfigValue& outer) {
  const ConfigValue& inner = outer["config"]["inner_optimizer"];
  const ConfigValue& optimizer = inner.exists() ? inner : outer;
  const ConfigValue& config = optimizer["config"];
  // Keras 2 writes "Custom>Adam" into a legacy file.
  const std::string& name = optimizer["class_name"].Text();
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
  CKPT_ASSIGN_OR_RETURN(const ConfigValue root,
                        ConfigValue::Parse(*MemoryFile("the model's configuration", text)));
  if (root["class_name"].exists()) AddLayer(root, "", true, 0, *this);
  for (const ConfigValue* own : {&root["compile_config"]["optimizer"], &root["optimizer_config"]}) {
    if (own->exists()) optimizer = OptimizerOf(*own);
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
