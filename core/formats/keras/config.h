#pragma once

#include <map>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "core/model/description.h"

namespace ckptscope {

// "Conv2DTranspose" gives "conv2d_transpose", as Keras names a group after a class.
std::string GroupNameOfClass(std::string_view class_name);

struct LayerConfig {
  std::string kind;  // The class, as GroupNameOfClass spells it.
  std::string name;
  int64_t order = 0;
  bool is_trainable = true;  // Also in every model around it.
  bool has_gamma = true;
  bool has_lora = false;
};

struct OptimizerConfig {
  std::string name;          // As KnownOptimizer spells it. Empty if it is not known.
  bool has_options = false;  // If not, the rest are defaults.
  bool has_average = false;
  bool accumulates_gradients = false;
  bool is_amsgrad = false;
  bool has_momentum = false;
  bool is_centered = false;
  RecordedAdam adam{.epsilon = 1e-7};
};

struct KerasConfig {
  // By the group that holds the layer's variables. The model itself has the empty path.
  std::map<std::string, LayerConfig, std::less<>> layers;
  OptimizerConfig optimizer;

  // Adds what a model's configuration, or a legacy file's training configuration, says. Fails only
  // if the text is not JSON.
  absl::Status Read(const std::string& text);
};

}  // namespace ckptscope
