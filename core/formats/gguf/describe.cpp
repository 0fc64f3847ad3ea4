#include "core/formats/gguf/describe.h"

#include <algorithm>
#include <map>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "core/model/names/dotted_names.h"

namespace ckptscope {
namespace {

std::string MetadataAt(const Checkpoint& checkpoint, std::string_view key) {
  const auto found = std::ranges::find(checkpoint.metadata(), key, &PlainValue::key);
  return found != checkpoint.metadata().end() ? found->text : "";
}

// Empty if the rule for this key is not known.
std::string HuggingFaceNameOf(const std::string& key) {
  static const std::map<std::string, std::string> kAtTop = {
      {"token_embd", "model.embed_tokens"}, {"output_norm", "model.norm"}, {"output", "lm_head"}};
  static const std::map<std::string, std::string> kInBlock = {
      {"attn_q", "self_attn.q_proj"},          {"attn_k", "self_attn.k_proj"},
      {"attn_v", "self_attn.v_proj"},          {"attn_output", "self_attn.o_proj"},
      {"attn_q_norm", "self_attn.q_norm"},     {"attn_k_norm", "self_attn.k_norm"},
      {"ffn_gate", "mlp.gate_proj"},           {"ffn_up", "mlp.up_proj"},
      {"ffn_down", "mlp.down_proj"},           {"attn_norm", "input_layernorm"},
      {"ffn_norm", "post_attention_layernorm"}};
  const std::vector<std::string> parts = absl::StrSplit(key, '.');
  if (parts.size() == 2 && kAtTop.contains(parts[0])) return kAtTop.at(parts[0]) + '.' + parts[1];
  if (parts.size() != 4 || parts[0] != "blk" || !kInBlock.contains(parts[2])) return "";
  return "model.layers." + parts[1] + '.' + kInBlock.at(parts[2]) + '.' + parts[3];
}

// For llama, the two halves of each head of q and k are interleaved. Zero for any other tensor.
uint16_t InterleavedRowsOf(const Checkpoint& checkpoint, const TensorInfo& tensor) {
  const bool is_key = tensor.key.find(".attn_k.") != std::string::npos;
  if (tensor.shape.empty() || (!is_key && tensor.key.find(".attn_q.") == std::string::npos))
    return 0;
  std::string text = is_key ? MetadataAt(checkpoint, "llama.attention.head_count_kv") : "";
  if (text.empty()) text = MetadataAt(checkpoint, "llama.attention.head_count");
  int32_t heads = 0;
  if (!absl::SimpleAtoi(text, &heads) || heads < 1 || tensor.shape[0] % (int64_t{2} * heads) != 0)
    return 0;
  const int64_t rows = tensor.shape[0] / heads;
  return static_cast<uint16_t>(rows <= UINT16_MAX ? rows : 0);
}

}  // namespace

Description DescribeGguf(const Checkpoint& checkpoint) {
  Description description = DescribeDottedNames(checkpoint);
  const std::string architecture = MetadataAt(checkpoint, "general.architecture");
  if (!IsAnyOf(architecture, {"llama", "qwen2", "qwen3"})) return description;
  for (size_t i = 0; i < description.meanings.size(); ++i) {
    const TensorInfo& tensor = checkpoint.tensors()[i];
    Meaning& meaning = description.meanings[i];
    meaning.name = HuggingFaceNameOf(tensor.key);
    meaning.path_in_model = PathOfDottedName(meaning.name);
    if (architecture == "llama") meaning.interleaved_rows = InterleavedRowsOf(checkpoint, tensor);
  }
  return description;
}

}  // namespace ckptscope
