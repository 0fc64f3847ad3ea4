#include "core/formats/keras/layer_weights.h"

namespace ckptscope {
namespace {

using WeightNames = std::vector<std::string_view>;

WeightNames NamesWithKernel(size_t count, DType first_dtype) {
  WeightNames names = {"kernel"};
  if (first_dtype == DType::kInt8) {
    names.emplace_back("kernel_scale");
    if (count > 3) names.insert(names.end(), {"kernel_zero", "g_idx"});
  } else if (count > 6) {
    names.insert(names.end(),
                 {"inputs_scale", "inputs_amax_history", "kernel_scale", "kernel_amax_history",
                  "outputs_grad_scale", "outputs_grad_amax_history"});
  }
  if (count > names.size()) names.insert(names.begin() + 1, "bias");
  return names;
}

WeightNames NamesOfScaleAndShift(size_t count, const LayerConfig* config) {
  if (count != 1) return count == 2 ? WeightNames{"gamma", "beta"} : WeightNames();
  if (config == nullptr) return {""};
  return {config->has_gamma ? "gamma" : "beta"};
}

WeightNames UsualNamesOf(std::string_view kind, size_t count, DType first_dtype,
                         const LayerConfig* config) {
  const auto with_bias = [&](WeightNames names) {
    if (count > names.size()) names.emplace_back("bias");
    return names;
  };
  if (IsAnyOf(kind,
              {"dense", "einsum_dense", "conv1d", "conv2d", "conv3d", "conv1d_transpose",
               "conv2d_transpose", "conv3d_transpose", "depthwise_conv1d", "depthwise_conv2d"}))
    return NamesWithKernel(count, first_dtype);
  if (IsAnyOf(kind, {"separable_conv1d", "separable_conv2d"}))
    return with_bias({"depthwise_kernel", "pointwise_kernel"});
  if (IsAnyOf(kind, {"lstm_cell", "gru_cell", "simple_rnn_cell"}))
    return with_bias({"kernel", "recurrent_kernel"});
  if (kind == "embedding") {
    WeightNames names = {"embeddings", "embeddings_scale", "embeddings_zero", "g_idx"};
    names.resize(first_dtype == DType::kInt8 ? std::min(count, names.size()) : 1);
    return names;
  }
  if (kind == "p_re_lu") return {"alpha"};
  if (kind == "normalization") return {"mean", "variance", "count"};
  if (IsAnyOf(kind, {"layer_normalization", "group_normalization"}))
    return NamesOfScaleAndShift(count, config);
  if (kind != "batch_normalization" || count < 2) return {};
  WeightNames names = NamesOfScaleAndShift(count - 2, config);
  names.insert(names.end(), {"moving_mean", "moving_variance"});
  return names;
}

}  // namespace

WeightNames WeightNamesOf(std::string_view kind, size_t count, DType first_dtype,
                          const LayerConfig* config) {
  WeightNames names = UsualNamesOf(kind, count, first_dtype, config);
  return names.size() == count ? names : WeightNames(count);
}

Role RoleOfKerasVariable(std::string_view name) {
  // Keras 1 puts the layer's name in front.
  for (const std::string_view ending :
       {"moving_mean", "moving_variance", "running_mean", "running_std"}) {
    if (name.ends_with(ending)) return Role::kMovingStatistic;
  }
  if (name == "mean" || name == "variance") return Role::kMovingStatistic;
  return name == "count" || name == "seed_generator_state" ? Role::kOther : Role::kWeight;
}

bool IsTrainableKind(std::string_view name, DType dtype) {
  return RoleOfKerasVariable(name) == Role::kWeight && KindOf(dtype) == DTypeKind::kFloat;
}

std::span<const Sublayer> Sublayers() {
  static constexpr auto kSublayers =
      std::to_array<Sublayer>({{"query_dense", "query", "dense"},
                               {"key_dense", "key", "dense"},
                               {"value_dense", "value", "dense"},
                               {"output_dense", "attention_output", "dense"},
                               {"forward_layer"},
                               {"backward_layer"},
                               {"cell"}});
  return kSublayers;
}

const Sublayer* FindSublayer(std::string_view attribute) {
  if (attribute.starts_with('_')) attribute.remove_prefix(1);
  const auto found = std::ranges::find(Sublayers(), attribute, &Sublayer::attribute);
  return found != Sublayers().end() ? &*found : nullptr;
}

}  // namespace ckptscope
