#include "core/model/optimizers/torch_optimizers.h"

#include <algorithm>
#include <map>
#include <ranges>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/model/optimizers/parameter_order.h"

namespace ckptscope {
namespace {

using ParameterState = std::map<std::string_view, TensorId>;

struct ParameterGroup {
  std::string key;  // Up to and with the last slash.
  std::vector<std::string_view> ids;
  std::vector<std::string_view> names;  // If the file states them.
};

struct TorchOptimizer {
  std::string key;  // Of its dict, with a slash unless it is the whole file.
  std::vector<ParameterGroup> groups;
  std::map<std::string_view, ParameterState> state;  // By id.
};

std::vector<TorchOptimizer> FindOptimizers(const Checkpoint& checkpoint) {
  constexpr std::string_view kGroups = "param_groups/";
  std::vector<TorchOptimizer> optimizers;
  for (const PlainValue& value : checkpoint.listing().values) {
    const std::string_view key = value.key;
    const size_t at = key.rfind(kGroups);
    if (at == std::string_view::npos || (at > 0 && key[at - 1] != '/')) continue;
    const size_t end = key.find('/', at + kGroups.size()) + 1;
    const bool is_id = key.substr(end).starts_with("params/");
    if (!is_id && !key.substr(end).starts_with("param_names/")) continue;
    if (optimizers.empty() || optimizers.back().key != key.substr(0, at))
      optimizers.push_back({std::string(key.substr(0, at))});
    std::vector<ParameterGroup>& groups = optimizers.back().groups;
    if (groups.empty() || groups.back().key != key.substr(0, end))
      groups.push_back({std::string(key.substr(0, end))});
    (is_id ? groups.back().ids : groups.back().names).push_back(value.text);
  }
  const std::span<const TensorInfo> tensors = checkpoint.tensors();
  for (TorchOptimizer& optimizer : optimizers) {
    const std::string scope = optimizer.key + "state/";
    for (auto tensor = std::ranges::lower_bound(tensors, scope, {}, &TensorInfo::key);
         tensor != tensors.end() && tensor->key.starts_with(scope); ++tensor) {
      const std::string_view rest = std::string_view(tensor->key).substr(scope.size());
      optimizer.state[rest.substr(0, rest.find('/'))][rest.substr(rest.find('/') + 1)] =
          TensorAt(tensor - tensors.begin());
    }
  }
  return optimizers;
}

bool IsStateCounter(std::string_view name) {
  return IsAnyOf(name, {"step", "mu_product", "eta", "mu"});
}

class OptimizerDescriber {
 public:
  OptimizerDescriber(const Checkpoint& checkpoint, Description& description)
      : checkpoint_(checkpoint), description_(description) {
    for (const PlainValue& value : checkpoint.listing().values)
      values_.emplace(value.key, value.text);
  }

  void Describe(const TorchOptimizer& optimizer, ParameterFinder& finder) {
    std::vector<GroupShapes> shapes;
    bool states_names = true;
    for (const ParameterGroup& group : optimizer.groups) {
      shapes.emplace_back();
      for (const std::string_view id : group.ids)
        shapes.back().push_back(ShapeOf(StateOf(optimizer, id)));
      const bool has_named_ids = !group.ids.empty() && group.ids[0].find_first_not_of(
                                                           "0123456789") != std::string_view::npos;
      states_names = states_names && (has_named_ids || group.names.size() == group.ids.size());
    }
    const std::vector<TensorId> inferred =
        states_names ? std::vector<TensorId>() : finder.Take(optimizer.key, shapes);
    size_t position = 0;
    for (size_t number = 0; number < shapes.size(); ++number) {
      const ParameterGroup& group = optimizer.groups[number];
      for (size_t i = 0; i < group.ids.size(); ++i, ++position) {
        std::optional<TensorId> weight =
            inferred.empty() ? std::nullopt : std::optional(inferred[position]);
        if (states_names)
          weight = FindNamed((group.names.size() == group.ids.size() ? group.names : group.ids)[i],
                             shapes[number][i]);
        DescribeState(optimizer, group, group.ids[i], weight, !states_names);
        if (weight) AddMentions(optimizer, group, i, *weight);
      }
    }
    for (const auto& [id, state] : optimizer.state)
      DescribeState(optimizer, {}, id, std::nullopt, false);
  }

 private:
  void AddMentions(const TorchOptimizer& optimizer, const ParameterGroup& group, size_t position,
                   TensorId weight) {
    std::vector<std::string>& keys = description_.mentions[weight];
    keys.push_back(fmt::format("{}state/{}", optimizer.key, group.ids[position]));
    keys.push_back(fmt::format("{}params/{}", group.key, position));
    if (position < group.names.size())
      keys.push_back(fmt::format("{}param_names/{}", group.key, position));
  }

  static const ParameterState& StateOf(const TorchOptimizer& optimizer, std::string_view id) {
    static const ParameterState kNoParameter;
    const auto found = optimizer.state.find(id);
    return found != optimizer.state.end() ? found->second : kNoParameter;
  }

  std::optional<Shape> ShapeOf(const ParameterState& state) const {
    // Adafactor keeps a factor for the rows and one for the columns.
    for (const auto& [rows, columns] :
         {std::pair("row_var", "col_var"), {"exp_avg_sq_row", "exp_avg_sq_col"}}) {
      if (!state.contains(rows) || !state.contains(columns)) continue;
      Shape shape = checkpoint_.tensor(state.at(rows)).shape;
      const Shape& other = checkpoint_.tensor(state.at(columns)).shape;
      if (shape.empty() || other.empty()) continue;
      if (rows == std::string_view("row_var")) shape.pop_back();
      shape.push_back(other.back());
      return shape;
    }
    std::optional<Shape> longest;
    for (const auto& [name, tensor] : state) {
      const Shape& shape = checkpoint_.tensor(tensor).shape;
      if (name != "step" && (!longest || shape.size() > longest->size())) longest = shape;
    }
    return longest;
  }

  // The name is within the model's own dict, and a wrapper may add to its front.
  std::optional<TensorId> FindNamed(std::string_view name, const std::optional<Shape>& shape) {
    if (by_ending_.empty()) {
      for (size_t i = 0; i < checkpoint_.tensors().size(); ++i) {
        const std::string_view key = checkpoint_.tensors()[i].key;
        for (size_t at = 0; at != std::string_view::npos; at = key.find_first_of("/.", at + 1))
          by_ending_.emplace(key.substr(at > 0 ? at + 1 : 0), TensorAt(i));
      }
    }
    std::optional<std::pair<std::pair<size_t, int64_t>, TensorId>> best;
    const auto [first, last] = by_ending_.equal_range(name);
    for (auto each = first; each != last; ++each) {
      const TensorInfo& info = checkpoint_.tensor(each->second);
      const std::pair rank(info.key.size() - info.key.rfind('/'),
                           checkpoint_.listing().objects[IndexOf(each->second)].order);
      if ((!shape || info.shape == *shape) && (!best || rank < best->first))
        best = {rank, each->second};
    }
    return best ? std::optional(best->second) : std::nullopt;
  }

  std::optional<double> NumberAt(const std::string& key) const {
    const auto found = values_.find(key);
    double number = 0;
    return found != values_.end() && absl::SimpleAtod(std::string(found->second), &number)
               ? std::optional(number)
               : std::nullopt;
  }

  std::string_view NameOfOptimizer(const ParameterGroup& group, const ParameterState& state) const {
    const auto has = [&](const char* setting) { return values_.contains(group.key + setting); };
    for (const auto& [slot, name] : {std::pair("mu_product", "Nadam"),
                                     {"exp_inf", "Adamax"},
                                     {"acc_delta", "Adadelta"},
                                     {"square_avg", "RMSProp"},
                                     {"sum", "Adagrad"},
                                     {"row_var", "Adafactor"},
                                     {"variance", "Adafactor"},
                                     {"exp_avg_sq_row", "Adafactor"}}) {
      if (state.contains(slot)) return name;
    }
    if (has("amsgrad") || has("correct_bias")) {
      const auto decoupled = values_.find(group.key + "decoupled_weight_decay");
      return decoupled != values_.end() && decoupled->second == "true" ? "AdamW" : "Adam";
    }
    return has("dampening") ? "SGD" : "";
  }

  void DescribeState(const TorchOptimizer& optimizer, const ParameterGroup& group,
                     std::string_view id, std::optional<TensorId> weight, bool is_guess) {
    const ParameterState& state = StateOf(optimizer, id);
    const std::string_view kind = NameOfOptimizer(group, state);
    for (const auto& [name, tensor] : state) {
      Meaning& meaning = description_.meanings[IndexOf(tensor)];
      if (meaning.evidence != nullptr) continue;
      if (IsStateCounter(name)) {
        meaning.Decide(Role::kCounter, "it counts an optimizer's steps");
        meaning.is_optimizer_counter = true;
        meaning.slot = name;
        meaning.slot_of = weight;
        meaning.is_tie_guessed = is_guess && weight;
        continue;
      }
      std::string_view slot = name == "exp_avg" ? "m" : name;
      if (name == "exp_avg_sq") slot = "v";
      meaning.DecideSlot(
          weight, {kind, slot},
          is_guess ? "it is an optimizer's state; its weight is inferred from order and shapes"
                   : "it is an optimizer's state");
      meaning.is_tie_guessed = is_guess && weight;
      if (slot != "m") continue;
      description_.adam_by_slot[tensor] = {
          .beta1 = NumberAt(group.key + "betas/0").value_or(0.9),
          .beta2 = NumberAt(group.key + "betas/1").value_or(0.999),
          .epsilon = NumberAt(group.key + "eps").value_or(1e-8),
          .adds_epsilon_last = true,
          .counter = state.contains("step") ? std::optional(state.at("step")) : std::nullopt,
          .steps = NumberAt(optimizer.key + "state/" + std::string(id) + "/step").value_or(0)};
    }
  }

  const Checkpoint& checkpoint_;
  Description& description_;
  std::map<std::string_view, std::string_view> values_;
  std::multimap<std::string_view, TensorId> by_ending_;
};

}  // namespace

void DescribeTorchOptimizers(const Checkpoint& checkpoint, Description& description) {
  const std::vector<TorchOptimizer> optimizers = FindOptimizers(checkpoint);
  if (optimizers.empty() || checkpoint.listing().objects.empty()) return;
  std::vector<bool> is_state(checkpoint.tensors().size());
  for (const TorchOptimizer& optimizer : optimizers) {
    for (const auto& [id, state] : optimizer.state) {
      for (const auto& [name, tensor] : state) is_state[IndexOf(tensor)] = true;
    }
    description.optimizer_scopes.push_back(optimizer.key.substr(0, optimizer.key.size() - 1));
    // A learning rate may be a tensor.
    const std::span<const TensorInfo> tensors = checkpoint.tensors();
    const std::string scope = optimizer.key + "param_groups/";
    for (size_t i =
             std::ranges::lower_bound(tensors, scope, {}, &TensorInfo::key) - tensors.begin();
         i < tensors.size() && tensors[i].key.starts_with(scope); ++i) {
      is_state[i] = true;
      description.meanings[i].Decide(Role::kOther, "it is a setting of an optimizer");
    }
  }
  ParameterFinder finder(checkpoint, is_state);
  OptimizerDescriber describer(checkpoint, description);
  for (const auto& optimizer : std::views::reverse(optimizers))
    describer.Describe(optimizer, finder);
}

}  // namespace ckptscope
