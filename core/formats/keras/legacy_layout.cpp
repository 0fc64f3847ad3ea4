#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/formats/keras/layer_weights.h"
#include "core/formats/keras/layouts.h"
#include "core/formats/keras/slot_order.h"

namespace ckptscope {
namespace {

std::string WithoutOutputNumber(const std::string& name) {
  return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
}

// Keras's words for a slot vary with its version.
std::string UsualSlotName(std::string_view optimizer, const std::string& slot) {
  static const std::map<std::string, std::string> kOfAdam = {
      {"momentum", "m"}, {"velocity", "v"}, {"velocity_hat", "vhat"}, {"norm", "u"}};
  if (slot == "average") return std::string(kAverageSlot);
  if (slot == "gradient_accumulator") return std::string(kGradientSumSlot);
  if (optimizer == "RMSProp" && slot == "velocity") return "rms";
  if (optimizer == "SGD" && slot == "m") return "momentum";
  return (IsKinOfAdam(optimizer) || optimizer == "Adamax") && kOfAdam.contains(slot)
             ? kOfAdam.at(slot)
             : slot;
}

class LegacyLayout {
 public:
  LegacyLayout(const Checkpoint& checkpoint, const KerasContents& contents,
               const KerasConfig& config)
      : checkpoint_(checkpoint), contents_(contents), config_(config) {
    for (const auto& [group, layer] : config.layers)
      is_trainable_.emplace(layer.name, layer.is_trainable);
  }

  Description Describe() && {
    description_.meanings.resize(checkpoint_.tensors().size());
    const bool is_whole_model =
        contents_.groups.contains("model_weights") && contents_.ListOf("", "layer_names").empty();
    std::vector<std::string> names =
        contents_.ListOf(is_whole_model ? "model_weights" : "", "layer_names");
    names.emplace_back("top_level_model_weights");
    for (const std::string& name : names)
      DescribeLayer(is_whole_model ? "model_weights/" + name : name, name);
    for (const TrainedLayer& layer : layers_) FindOutputAxis(layer);
    DescribeOptimizer();
    for (Meaning& meaning : description_.meanings)
      meaning.Decide(Role::kOther, "no layer lists it");
    RecordAdam(config_.optimizer, description_);
    return std::move(description_);
  }

 private:
  // Calls `visit` with each tensor that the group lists, after naming it.
  void ForEachListed(const std::string& group, const auto& visit) {
    for (const std::string& name : contents_.ListOf(group, "weight_names")) {
      const std::optional<TensorId> tensor = checkpoint_.Find(fmt::format("{}/{}", group, name));
      if (!tensor) continue;
      description_.meanings[IndexOf(*tensor)].name = WithoutOutputNumber(name);
      visit(*tensor, description_.meanings[IndexOf(*tensor)]);
    }
  }

  // With Theano, Keras 1 stored a convolution as out, in, height, width. Its bias shows that.
  void FindOutputAxis(const TrainedLayer& layer) {
    if (layer.weights.size() != 2) return;
    const TensorId kernel = layer.weights[0].value();
    const Shape& shape = checkpoint_.tensor(kernel).shape;
    const Shape& bias = checkpoint_.tensor(layer.weights[1].value()).shape;
    Meaning& meaning = description_.meanings[IndexOf(kernel)];
    meaning.has_units_first = meaning.name.ends_with("_W") && shape.size() > 3 &&
                              bias.front() == shape.front() && bias.front() != shape.back();
  }

  void DescribeLayer(const std::string& group, const std::string& layer) {
    TrainedLayer& trained = layers_.emplace_back();
    ForEachListed(group, [&](TensorId tensor, Meaning& meaning) {
      const std::string_view last = LastPart(meaning.name);
      meaning.Decide(RoleOfKerasVariable(last), "its layer lists it");
      by_name_.emplace(meaning.name, tensor);
      by_name_.emplace(absl::StrReplaceAll(meaning.name, {{"/", "_"}}), tensor);
      const bool is_trained = IsTrainableKind(last, checkpoint_.tensor(tensor).dtype);
      if (is_trained && !checkpoint_.tensor(tensor).shape.empty())
        trained.weights.emplace_back(tensor);
      if (!is_trainable_.contains(layer)) return;
      trained.is_frozen = !is_trainable_.at(layer);
      // A nested model is one layer here, and its own layers are in the name.
      const std::vector<std::string> parts = absl::StrSplit(meaning.name, '/');
      const auto is_frozen = [&](const std::string& part) {
        return is_trainable_.contains(part) && !is_trainable_.at(part);
      };
      meaning.trainable = is_trained && !trained.is_frozen &&
                          std::none_of(parts.begin(), parts.end() - 1, is_frozen);
    });
  }

  // Tries "Adam/m/dense/kernel", "Adam/dense/kernel/m" and "adam/dense_kernel_momentum".
  std::optional<std::pair<TensorId, std::string>> FindWeightIn(const std::string& name) const {
    constexpr ptrdiff_t kMostScopes = 3;
    const std::vector<std::string> parts = absl::StrSplit(name, '/');
    std::vector<std::pair<std::string, std::string>> readings;
    for (ptrdiff_t start = 1; start <= std::min(kMostScopes, std::ssize(parts) - 2); ++start) {
      readings.emplace_back(absl::StrJoin(parts.begin() + start + 1, parts.end(), "/"),
                            parts[start]);
      readings.emplace_back(absl::StrJoin(parts.begin() + start, parts.end() - 1, "/"),
                            parts.back());
    }
    const std::string& last = parts.back();
    for (size_t mark = last.rfind('_');
         mark != std::string::npos && mark > 0 && last.size() - mark < 32;
         mark = last.rfind('_', mark - 1))
      readings.emplace_back(last.substr(0, mark), last.substr(mark + 1));
    for (const auto& [weight, slot] : readings) {
      if (by_name_.contains(weight)) return std::pair(by_name_.at(weight), slot);
    }
    return std::nullopt;
  }

  void DescribeOptimizer() {
    if (contents_.groups.contains("optimizer_weights"))
      description_.optimizer_scopes = {"optimizer_weights"};
    std::vector<TensorId> unnamed;
    ForEachListed("optimizer_weights", [&](TensorId tensor, Meaning& meaning) {
      const std::string_view optimizer =
          KnownOptimizer(meaning.name.substr(0, meaning.name.find('/')))
              .value_or(config_.optimizer.name);
      const bool is_scalar = checkpoint_.tensor(tensor).shape.empty();
      if (const auto found = FindWeightIn(meaning.name);
          found && (!is_scalar || checkpoint_.tensor(found->first).shape.empty())) {
        meaning.DecideSlot(found->first, {optimizer, UsualSlotName(optimizer, found->second)},
                           "its name has its weight's in it");
      } else if (!is_scalar) {
        unnamed.push_back(tensor);
      } else if (!description_.global_step) {
        description_.global_step = tensor;
        meaning.is_optimizer_counter = true;
        meaning.Decide(Role::kCounter, "an optimizer's list starts with its step");
      } else {
        meaning.Decide(Role::kOther, "it is a number of the optimizer");
      }
    });
    if (IsKinOfAdam(config_.optimizer.name)) TieUnnamedSlots(unnamed);
    for (const TensorId tensor : unnamed)
      description_.meanings[IndexOf(tensor)].Decide(Role::kSlot, "an optimizer holds it");
  }

  // Early Keras 2 stores every m and then every v, for the weights in the order of their names.
  void TieUnnamedSlots(std::span<const TensorId> arrays) {
    std::vector<TrainedLayer> each;
    for (const TrainedLayer& layer : layers_) {
      for (const std::optional<TensorId>& weight : layer.weights)
        each.push_back({{weight}, layer.is_frozen});
    }
    if (contents_.TextOf("", "keras_version").starts_with("2.0.")) {
      std::ranges::sort(each, {}, [&](const TrainedLayer& one) {
        return description_.meanings[IndexOf(one.weights.front().value())].name + ":0";
      });
    }
    const std::vector<SlotLayout> layouts = {{{"m"}, {"v"}}, {{"m"}, {"v"}, {"vhat"}}};
    TieByOrder(checkpoint_, arrays, layouts, each, config_.optimizer.name, description_.meanings);
  }

  const Checkpoint& checkpoint_;
  const KerasContents& contents_;
  const KerasConfig& config_;
  std::map<std::string, bool> is_trainable_;  // By a layer's name.
  std::map<std::string, TensorId> by_name_;
  std::vector<TrainedLayer> layers_;
  Description description_;
};

}  // namespace

bool HasLegacyLayout(const KerasContents& contents) {
  return !contents.ListOf("", "layer_names").empty() ||
         !contents.ListOf("model_weights", "layer_names").empty();
}

Description DescribeLegacyLayout(const Checkpoint& checkpoint, const KerasContents& contents,
                                 const KerasConfig& config) {
  return LegacyLayout(checkpoint, contents, config).Describe();
}

}  // namespace ckptscope
