#include <set>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/formats/keras/layer_weights.h"
#include "core/formats/keras/layouts.h"
#include "core/formats/keras/slot_order.h"

namespace ckptscope {
namespace {

// Keras 2 wrote backslashes on Windows, and 2.13 had another word for "layers".
std::string UsualGroupPath(const std::string& path) {
  return absl::StrReplaceAll(path, {{"\\", "/"}, {"_layer_checkpoint_dependencies", "layers"}});
}

std::string BelowGroup(std::string_view group, std::string_view name) {
  return fmt::format("{}{}{}", group, group.empty() ? "" : "/", name);
}

// A layer, an optimizer or a metric: whatever has a group "vars".
struct KerasObject {
  std::string name;
  std::string kind;
  std::vector<int64_t> order;  // Among its siblings, and the same for each object around it.
  const LayerConfig* config = nullptr;
  std::optional<bool> is_trainable;
};

class NumberedLayout {
 public:
  NumberedLayout(const Checkpoint& checkpoint, const KerasContents& contents,
                 const KerasConfig& config)
      : checkpoint_(checkpoint), config_(config) {
    for (const auto& [group, attributes] : contents.groups) {
      const std::string path = UsualGroupPath(group);
      if (LastPart(path) == "vars")
        stored_names_[OwnerOfVars(path)] = contents.TextOf(group, "name");
    }
  }

  Description Describe() && {
    description_.meanings.resize(checkpoint_.tensors().size());
    for (size_t i = 0; i < checkpoint_.tensors().size(); ++i) Collect(TensorAt(i));
    std::multimap<std::vector<int64_t>, TrainedLayer> in_order;
    std::vector<std::string> optimizers;
    for (const auto& [group, variables] : variables_) {
      if (HasPart(group, "optimizer")) {
        optimizers.push_back(group);
        const std::string& key = checkpoint_.tensor(variables.begin()->second).key;
        description_.optimizer_scopes.push_back(key.substr(0, key.rfind("vars") - 1));
      } else if (HasPart(group, "metrics")) {
        for (const auto& [number, tensor] : variables)
          MeaningOf(tensor).Decide(Role::kOther, "it belongs to a metric");
      } else {
        const KerasObject layer = ObjectAt(group);
        in_order.emplace(layer.order, DescribeLayer(layer, variables));
      }
    }
    std::vector<TrainedLayer> layers;
    for (auto& [order, layer] : in_order) layers.push_back(std::move(layer));
    for (const std::string& group : optimizers) DescribeOptimizer(group, layers);
    RecordAdam(config_.optimizer, description_);
    description_.has_positional_keys = !variables_.empty();
    return std::move(description_);
  }

 private:
  using Variables = std::map<int, TensorId>;

  static std::string OwnerOfVars(const std::string& vars) {
    return vars.substr(0, vars == "vars" ? 0 : vars.rfind('/'));
  }

  // Also as the end of a part, as in "d_optimizer".
  static bool HasPart(const std::string& group, std::string_view word) {
    return (group + '/').find(std::string(word) + '/') != std::string::npos;
  }

  Meaning& MeaningOf(TensorId tensor) { return description_.meanings[IndexOf(tensor)]; }

  void Collect(TensorId tensor) {
    const TensorInfo& info = checkpoint_.tensor(tensor);
    const std::string path = UsualGroupPath(info.key);
    if (path != info.key) MeaningOf(tensor).path = path;
    const std::string vars = path.substr(0, path.rfind('/'));
    int number = 0;
    if (LastPart(vars) != "vars" || !absl::SimpleAtoi(std::string(LastPart(path)), &number) ||
        !variables_[OwnerOfVars(vars)].emplace(number, tensor).second) {
      MeaningOf(tensor).Decide(
          KindOf(info.dtype) == DTypeKind::kFloat ? Role::kWeight : Role::kOther, "its dtype");
      return;
    }
    const std::vector<ObjectFacts>& objects = checkpoint_.listing().objects;
    const int64_t order = objects.empty() ? 0 : objects[IndexOf(tensor)].order;
    for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
      int64_t& first = first_written_.try_emplace(path.substr(0, end), order).first->second;
      first = std::min(first, order);
    }
  }

  KerasObject ObjectAt(const std::string& group) const {
    KerasObject object;
    if (const auto model = config_.layers.find("");
        model != config_.layers.end() && config_.layers.size() > 1)
      object.is_trainable = model->second.is_trainable;
    std::string path;
    std::string list;  // The parts since the last object, such as "layers".
    for (const std::string& part :
         std::vector<std::string>(absl::StrSplit(group, '/', absl::SkipEmpty()))) {
      path = BelowGroup(path, part);
      if (path == group || stored_names_.contains(path) || config_.layers.contains(path)) {
        Enter(path, std::exchange(list, ""), object);
      } else {
        list = BelowGroup(list, part);
      }
    }
    return object;
  }

  // Turns `object` into its sublayer at `path`.
  void Enter(const std::string& path, const std::string& list, KerasObject& object) const {
    const std::string_view attribute = LastPart(path);
    const Sublayer* known =
        list.empty() && !object.name.empty() ? FindSublayer(attribute) : nullptr;
    const auto configured = config_.layers.find(path);
    object.config = configured != config_.layers.end() ? &configured->second : nullptr;
    std::string name = stored_names_.contains(path) ? stored_names_.at(path) : "";
    std::string kind(list.empty() ? "" : WithoutNumber(attribute).stem);
    int64_t order = first_written_.contains(path) ? first_written_.at(path) : 0;
    if (known != nullptr) {
      const bool is_recurrent = IsAnyOf(object.kind, {"lstm", "gru", "simple_rnn"});
      kind = attribute == "cell" && is_recurrent ? object.kind + "_cell" : known->kind;
      if (name.empty()) name = known->name.empty() ? kind : known->name;
      // Without a configuration, the class inside a Bidirectional is unknown. All cells are alike.
      if (attribute == "cell" && object.kind.empty()) kind = "lstm_cell";
      order = known - Sublayers().data();
    }
    // Nothing but a configuration names the class inside a TimeDistributed, which is mostly a
    // kernel's.
    if (attribute == "layer" && object.kind == "time_distributed") kind = "dense";
    if (object.config != nullptr) {
      kind = object.config->kind;
      order = object.config->order;
      object.is_trainable = object.config->is_trainable;
      if (!object.config->name.empty()) name = object.config->name;
    }
    object.name = BelowGroup(object.name, name.empty() ? BelowGroup(list, attribute) : name);
    object.kind = kind;
    object.order.push_back(order);
  }

  TrainedLayer DescribeLayer(const KerasObject& layer, const Variables& variables) {
    const TensorInfo& first = checkpoint_.tensor(variables.begin()->second);
    // A variable that was lost would shift the names of the others.
    const bool is_whole =
        std::cmp_equal(variables.rbegin()->first + int64_t{1}, variables.size()) &&
        variables.begin()->first == 0;
    const std::vector<std::string_view> names = WeightNamesOf(
        is_whole && (layer.kind != "dense" || first.shape.size() > 1) ? layer.kind : "",
        variables.size(), first.dtype, layer.config);
    const bool has_lora = layer.config != nullptr && layer.config->has_lora;
    TrainedLayer trained{.is_frozen = layer.is_trainable == false};
    size_t place = 0;
    for (const auto& [number, tensor] : variables) {
      const std::string_view name = names[place++];
      const TensorInfo& info = checkpoint_.tensor(tensor);
      Meaning& meaning = MeaningOf(tensor);
      meaning.name = BelowGroup(layer.name, name.empty() ? std::to_string(number) : name);
      if (!taken_names_.insert(meaning.name).second) meaning.name = UsualGroupPath(info.key);
      meaning.Decide(RoleOfKerasVariable(name),
                     name.empty() ? "a layer holds it" : "its layer's class");
      const bool is_trained = IsTrainableKind(name, info.dtype) &&
                              (name == "bias" || (!has_lora && first.dtype != DType::kInt8));
      if (!name.empty() && layer.is_trainable) meaning.trainable = is_trained && !trained.is_frozen;
      if (is_trained && !info.shape.empty()) trained.weights.emplace_back(tensor);
    }
    if (has_lora) trained.weights.resize(trained.weights.size() + 2);
    return trained;
  }

  void DescribeOptimizer(const std::string& group, std::span<const TrainedLayer> layers) {
    // A LossScaleOptimizer repeats the list of the optimizer inside it, in Keras 3 after four
    // scalars.
    const std::string inner = group + "/inner_optimizer";
    const Variables& variables = variables_.at(group);
    const bool is_wrapper = variables_.contains(inner);
    const int step_at = is_wrapper && variables.size() > variables_.at(inner).size() ? 4 : 0;
    OptimizerConfig optimizer =
        group.starts_with("optimizer") ? config_.optimizer : OptimizerConfig();
    if (const auto stored = stored_names_.find(is_wrapper ? inner : group);
        optimizer.name.empty() && stored != stored_names_.end())
      optimizer = {.name = std::string(KnownOptimizer(stored->second).value_or(""))};
    const auto named = stored_names_.find(group);
    const std::string own_name =
        named != stored_names_.end() && !named->second.empty() ? named->second : group;
    std::vector<TensorId> arrays;
    for (const auto& [number, tensor] : variables) {
      const TensorInfo& info = checkpoint_.tensor(tensor);
      Meaning& meaning = MeaningOf(tensor);
      if (!info.shape.empty()) {
        arrays.push_back(tensor);
      } else if (number == step_at) {
        meaning.name = group + "/iterations";
        meaning.is_optimizer_counter = true;
        meaning.Decide(Role::kCounter, "an optimizer's list starts with its step");
        if (!is_wrapper && !description_.global_step) description_.global_step = tensor;
      } else {
        if (number == step_at + 1 && info.dtype == DType::kFloat32)
          meaning.name = own_name + "/learning_rate";
        meaning.Decide(Role::kOther, "it is a number of the optimizer");
      }
    }
    TieByOrder(checkpoint_, arrays, PossibleLayoutsOf(optimizer), layers, optimizer.name,
               description_.meanings);
    for (const TensorId tensor : arrays)
      MeaningOf(tensor).Decide(Role::kSlot, "an optimizer holds it");
  }

  const Checkpoint& checkpoint_;
  const KerasConfig& config_;
  // These are by an object's group.
  std::map<std::string, std::string> stored_names_;
  std::map<std::string, Variables> variables_;
  std::map<std::string, int64_t> first_written_;
  std::set<std::string> taken_names_;
  Description description_;
};

}  // namespace

Description DescribeNumberedLayout(const Checkpoint& checkpoint, const KerasContents& contents,
                                   const KerasConfig& config) {
  return NumberedLayout(checkpoint, contents, config).Describe();
}

}  // namespace ckptscope
