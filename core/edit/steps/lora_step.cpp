#include <cmath>
#include <map>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/base/patterns/pattern.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/edit/computed/low_rank.h"
#include "core/edit/steps/steps.h"
#include "core/storage/json_reader.h"
#include "core/storage/storage.h"
#include "core/tensor/layout.h"

namespace ckptscope {
namespace {

// What peft writes into adapter_config.json.
struct LoraConfig {
  double alpha = 8;
  std::vector<std::pair<std::string, double>> alpha_patterns;
  bool divides_by_root = false;
  bool is_transposed = false;
  std::string changing_start;  // A way to initialise an adapter that also changes the base.

  static absl::StatusOr<LoraConfig> Read(const Address& file) {
    constexpr int64_t kLargest = 16 << 20;
    LoraConfig config;
    const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
      if (path.empty()) return absl::OkStatus();
      const std::string text = TextOf(value);
      if (path[0] == "peft_type" && text != "LORA")
        return absl::InvalidArgumentError(
            fmt::format("{} describes an adapter of the kind {}, and only LoRA can be merged",
                        file.text(), Quoted(text)));
      const bool is_alpha =
          path[0] == "lora_alpha" || (path[0] == "alpha_pattern" && path.size() == 2);
      if (is_alpha &&
          !absl::SimpleAtod(text, path.size() == 1
                                      ? &config.alpha
                                      : &config.alpha_patterns.emplace_back(path[1], 0).second))
        return absl::InvalidArgumentError(
            fmt::format("{} has the alpha {}, which is not a number", file.text(), Quoted(text)));
      if (path.size() > 1 && IsAnyOf(path[0], {"layer_replication", "alora_invocation_tokens"}))
        return absl::InvalidArgumentError(fmt::format(
            "{} sets {}, so the adapter cannot be added to the weights", file.text(), path[0]));
      if (path[0] == "init_lora_weights" &&
          (text.starts_with("pissa") || IsAnyOf(text, {"olora", "corda", "loftq"})))
        config.changing_start = text;
      if (path[0] == "use_rslora") config.divides_by_root = text == "true";
      if (path[0] == "fan_in_fan_out") config.is_transposed = text == "true";
      return absl::OkStatus();
    };
    CKPT_RETURN_IF_ERROR(ReadJsonFile(file, kLargest, visit));
    return config;
  }

  // The rank is taken from the factors, so rank_pattern is not needed.
  absl::StatusOr<double> ScaleOf(const std::string& module, int64_t rank) const {
    const double divisor = divides_by_root ? std::sqrt(rank) : static_cast<double>(rank);
    for (const auto& [regex, own] : alpha_patterns) {
      CKPT_ASSIGN_OR_RETURN(const Pattern pattern,
                            Pattern::Regex(fmt::format(R"(^(.*\.)?({})$)", regex)));
      CKPT_ASSIGN_OR_RETURN(const bool matches, pattern.Search(module));
      if (matches) return own / divisor;
    }
    return alpha / divisor;
  }
};

struct LoraModule {
  TensorHandle a;
  TensorHandle b;
  TensorHandle lengths;
  bool is_embedding = false;
};

TensorHandle AsMatrix(const TensorHandle& factor) {
  const Shape& shape = factor.info().shape;
  return Reshaped(factor, {shape.front(), ElementCount(Shape(shape.begin() + 1, shape.end()))});
}

class LoraMerger {
 public:
  LoraMerger(Editor& editor, LoraConfig config) : editor_(editor), config_(std::move(config)) {
    for (const VariableId variable : editor.variables()) {
      if (editor.model().variable(variable).slot_of) continue;
      const std::string_view key = editor.model().SubjectOf(variable);
      for (size_t at = 0; at != std::string_view::npos; at = key.find_first_of("/.", at + 1))
        by_ending_.emplace(key.substr(at > 0 ? at + 1 : 0), variable);
    }
  }

  absl::Status Merge(const std::shared_ptr<const Checkpoint>& adapter) {
    for (size_t i = 0; i < adapter->tensors().size(); ++i) {
      CKPT_RETURN_IF_ERROR(adapter->tensors()[i].problem);
      // The side files of a Trainer's save have their keys below a slash.
      if (adapter->tensors()[i].key.find('/') == std::string::npos)
        CKPT_RETURN_IF_ERROR(Take({adapter, TensorAt(i)}));
    }
    if (modules_.empty()) return absl::NotFoundError("the adapter has no lora_A or lora_B");
    for (const auto& [name, module] : modules_) CKPT_RETURN_IF_ERROR(MergeModule(name, module));
    if (!config_.changing_start.empty())
      editor_.Note(
          fmt::format("The adapter was initialised by {}, which changes the base's weights. The "
                      "result is right "
                      "only if this checkpoint is that changed base.",
                      Printable(config_.changing_start)));
    editor_.Note(fmt::format(
        "The adapter is added to {}{}.", Counted(std::ssize(modules_), "weight"),
        replaced_.empty() ? "" : fmt::format(", and replaces {} more", replaced_.size())));
    return absl::OkStatus();
  }

 private:
  // A wrapper may add scopes to the base's keys, and a base without a head lacks the first.
  absl::StatusOr<VariableId> Find(const std::string& name) const {
    if (const auto exact = editor_.model().stored().Find(name))
      return editor_.model().VariableOf(*exact);
    if (by_ending_.count(name) == 1) return by_ending_.find(name)->second;
    if (const auto shorter = editor_.model().stored().Find(name.substr(name.find('.') + 1)))
      return editor_.model().VariableOf(*shorter);
    return absl::InvalidArgumentError(fmt::format(
        "the adapter changes {}, which this checkpoint {}; is it the adapter's base model?",
        Quoted(name), by_ending_.contains(name) ? "has several times" : "does not have"));
  }

  absl::Status Take(const TensorHandle& tensor) {
    constexpr std::string_view kWrapper = "base_model.model.";
    const std::string& key = tensor.info().key;
    const std::string name = key.substr(key.starts_with(kWrapper) ? kWrapper.size() : 0);
    const size_t mark = name.rfind(".lora_");
    const std::string part = mark != std::string::npos ? name.substr(mark + 1) : "";
    const bool is_a = IsAnyOf(part, {"lora_A.weight", "lora_embedding_A"});
    const bool is_b = IsAnyOf(part, {"lora_B.weight", "lora_embedding_B"});
    if (!is_a && !is_b && !part.starts_with("lora_magnitude_vector"))
      return Replace(absl::StrReplaceAll(name, {{".base_layer.", "."}}), tensor);
    if (KindOf(tensor.info().dtype) != DTypeKind::kFloat ||
        ElementCount(tensor.info().shape) == 0 || tensor.info().shape.empty())
      return absl::InvalidArgumentError(fmt::format("the adapter's {} is {} {}, which is no factor",
                                                    Quoted(key), tensor.info().TypeName(),
                                                    FormatShape(tensor.info().shape)));
    LoraModule& module = modules_[name.substr(0, mark)];
    module.is_embedding = module.is_embedding || part.starts_with("lora_embedding");
    if (is_a || is_b) {
      (is_a ? module.a : module.b) = AsMatrix(tensor);
    } else {
      module.lengths = tensor;
    }
    return absl::OkStatus();
  }

  absl::Status Replace(const std::string& name, const TensorHandle& tensor) {
    CKPT_ASSIGN_OR_RETURN(const VariableId variable, Find(name));
    const TensorInfo own = editor_.ValuesOf(variable).info();
    if (!CanCast(tensor.info().dtype, own.dtype))
      return absl::InvalidArgumentError(fmt::format("the adapter's {} is {}, but the base's is {}",
                                                    Quoted(name), tensor.info().TypeName(),
                                                    own.TypeName()));
    if (own.shape != tensor.info().shape)
      editor_.Note(fmt::format(
          "{} takes the adapter's shape {}, so the model's configuration must change too.",
          Printable(name), FormatShape(tensor.info().shape)));
    return PutAlone(variable, replaced_[variable] = Cast(tensor, own.dtype, name));
  }

  absl::Status MergeModule(const std::string& name, const LoraModule& module) {
    if (!module.a || !module.b)
      return absl::InvalidArgumentError(
          fmt::format("the adapter lacks one of the two factors of {}", Quoted(name)));
    CKPT_ASSIGN_OR_RETURN(const VariableId variable, Find(name + ".weight"));
    const TensorHandle weight =
        replaced_.contains(variable) ? replaced_.at(variable) : editor_.ValuesOf(variable);
    const TensorInfo& info = weight.info();
    LowRankUpdate update{.left = module.b, .right = module.a, .lengths = module.lengths};
    // peft records fan_in_fan_out for the whole adapter, but applies it only to GPT-2's own layers.
    const bool fits_as_stored =
        !info.shape.empty() && info.shape.front() == module.b.info().shape[0];
    const bool is_square = module.b.info().shape[0] == module.a.info().shape[1];
    if (module.is_embedding ||
        (info.shape.size() == 2 && (is_square ? config_.is_transposed : !fits_as_stored)))
      update = {.left = Transposed(module.a),
                .right = Transposed(module.b),
                .lengths = module.lengths,
                .has_units_first = false};
    const Shape product = {update.left.info().shape[0], update.right.info().shape[1]};
    const int64_t rank = update.right.info().shape[0];
    if (KindOf(info.dtype) != DTypeKind::kFloat || WidthOf(info.dtype) < 2 ||
        info.shape.size() < 2 || info.shape[0] != product[0] || !IsValidShape(product) ||
        ElementCount(info.shape) != ElementCount(product) || update.left.info().shape[1] != rank ||
        (module.lengths && ElementCount(module.lengths.info().shape) != module.b.info().shape[0]))
      return absl::InvalidArgumentError(
          fmt::format("the adapter's factors {} and {} do not fit {}, which is {} {}",
                      FormatShape(module.b.info().shape), FormatShape(module.a.info().shape),
                      Quoted(name + ".weight"), info.TypeName(), FormatShape(info.shape)));
    CKPT_ASSIGN_OR_RETURN(update.scale, config_.ScaleOf(name, rank));
    CKPT_ASSIGN_OR_RETURN(const TensorHandle merged,
                          WithLowRankUpdate(weight, update, editor_.work()));
    return PutAlone(variable, merged);
  }

  // An adapter changes one module, even if that shares its weight with another.
  absl::Status PutAlone(VariableId variable, const TensorHandle& values) {
    if (editor_.WithTwins(variable).size() == 1) return editor_.Put(variable, values);
    const std::string& key = editor_.model().SubjectOf(variable);
    editor_.tensors()[key] = values;
    editor_.rules().Untie(key);
    editor_.Note(fmt::format(
        "{} was tied to another weight, and now has its own values. Untie it in the model too, as "
        "with tie_word_embeddings=False.",
        Printable(key)));
    return absl::OkStatus();
  }

  Editor& editor_;
  LoraConfig config_;
  std::multimap<std::string_view, VariableId> by_ending_;
  std::map<std::string, LoraModule> modules_;
  std::map<VariableId, TensorHandle> replaced_;
};

}  // namespace

absl::Status MergeLora(Editor& editor, const Step& step) {
  CKPT_RETURN_IF_ERROR(CheckFileCount(step, 1, "the adapter's folder"));
  CKPT_ASSIGN_OR_RETURN(const auto adapter, Model::OpenPath(step.files.front(), editor.work()));
  const Address file = adapter->save().indexes.front().parent() / "adapter_config.json";
  if (!IsThere(file))
    return absl::InvalidArgumentError(file.text() +
                                      " is missing, and only that file gives the adapter's scale");
  CKPT_ASSIGN_OR_RETURN(LoraConfig config, LoraConfig::Read(file));
  editor.AddInputs(InputFiles(adapter->save()));
  editor.AddInput(file);
  return LoraMerger(editor, std::move(config)).Merge(adapter->shared_stored());
}

}  // namespace ckptscope
