#include "core/model/names/layouts.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <ranges>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

using enum LayoutStep::Kind;

constexpr std::array<std::string_view, 3> kAttentionInputs = {"query", "key", "value"};

std::string_view LastWordOf(std::string_view path) {
  return path.substr(path.find_last_of("/.") + 1);
}

// These take and give a scope with its separator at the end.
std::string_view ScopeOfPathOrKey(std::string_view path) {
  return path.substr(0, path.size() - LastWordOf(path).size());
}
std::string_view OwnNameOfScope(std::string_view scope) {
  return LastWordOf(scope.substr(0, scope.size() - 1));
}
std::string_view ScopeAbove(std::string_view scope) {
  return ScopeOfPathOrKey(scope.substr(0, scope.size() - 1));
}

bool IsKernelOfTorch(const Inventory& side, size_t item) {
  const std::string& path = side[item].path;
  const std::string_view word = LastWordOf(path);
  return side[item].shape.size() > 1 &&
         (word == "weight" || word == "in_proj_weight" || word.starts_with("weight_ih")) &&
         (side.model().format().path_of != nullptr || ScopeOfPathOrKey(path).ends_with('.'));
}

bool IsKernelOfTensorFlow(const Inventory& side, size_t item) {
  const std::string_view word = LastWordOf(side[item].path);
  if (side[item].shape.size() < 2 || IsKernelOfTorch(side, item)) return false;
  if (word.ends_with("kernel") || word.ends_with("weights"))
    return !absl::StrContains(std::string(word), "embed");
  const std::string layer =
      absl::AsciiStrToLower(std::string(OwnNameOfScope(ScopeOfPathOrKey(side[item].path))));
  return word == "weight" && !absl::StrContains(layer, "emb") &&
         !IsAnyOf(layer, {"wte", "wpe", "shared"});
}

// 1 for a side with only PyTorch's kernels, and -1 for one with only TensorFlow's.
int LeaningOf(const Inventory& side) {
  const auto items = std::views::iota(size_t{0}, side.size());
  return int{std::ranges::any_of(items, [&](size_t i) { return IsKernelOfTorch(side, i); })} -
         int{std::ranges::any_of(items, [&](size_t i) { return IsKernelOfTensorFlow(side, i); })};
}

std::string UsualWordFor(std::string_view word) {
  static const std::map<std::string_view, std::string_view> kWords = {
      {"kernel", "weight"},
      {"weights", "weight"},
      {"embeddings", "weight"},
      {"depthwise_kernel", "weight"},
      {"depthwise_weights", "weight"},
      {"gamma", "weight"},
      {"beta", "bias"},
      {"biases", "bias"},
      {"moving_mean", "running_mean"},
      {"moving_variance", "running_var"},
      {"q_proj", "query"},
      {"k_proj", "key"},
      {"v_proj", "value"},
      {"o_proj", "out_proj"},
      {"attention_output", "out_proj"}};
  return std::string(kWords.contains(word) ? kWords.at(word) : word);
}

Shape InverseOf(const Shape& axes) {
  Shape inverse(axes.size());
  for (int64_t axis = 0; axis < std::ssize(axes); ++axis) inverse[axes[axis]] = axis;
  return inverse;
}

// Builds a form by steps, each with its inverse.
class FormBuilder {
 public:
  explicit FormBuilder(const Item& item)
      : form_{.layer = std::string(ScopeOfPathOrKey(item.path)),
              .words = {UsualWordFor(LastWordOf(item.path))},
              .part_shape = item.shape} {}

  UsualForm& form() { return form_; }
  const Shape& shape() const { return form_.part_shape; }

  void Permute(const Shape& axes) { Add({kPermute, axes}, {kPermute, InverseOf(axes)}); }
  void Reshape(const Shape& shape) { Add({kReshape, shape}, {kReshape, form_.part_shape}); }

  // From TensorFlow's [space…, in, out] to PyTorch's [out, in, space…].
  void PutUnitsFirst() {
    const int64_t rank = std::ssize(shape());
    Shape axes = {rank - 1, rank - 2};
    for (int64_t axis = 0; axis + 2 < rank; ++axis) axes.push_back(axis);
    Permute(axes);
  }

  // Keras orders a GRU's gates z, r, h, and PyTorch r, z, n.
  void SwapFirstGates(int64_t units) {
    LayoutStep step{kRows};
    for (int64_t start = 0; start < shape().front(); start += 3 * units)
      step.numbers.insert(step.numbers.end(),
                          {start + units, units, start, units, start + (2 * units), units});
    Add(step, step);
  }

  void Split(std::vector<std::string> words) {
    form_.part_shape.front() /= std::ssize(words);
    form_.words = std::move(words);
  }

 private:
  void Add(const LayoutStep& forth, LayoutStep back) {
    form_.part_shape = ShapeAfter(form_.part_shape, {&forth, 1});
    form_.to_usual.push_back(forth);
    form_.from_usual.insert(form_.from_usual.begin(), std::move(back));
  }

  UsualForm form_;
};

// A variable's form may depend on the others of its layer, so this first looks at them all.
class FormFinder {
 public:
  explicit FormFinder(const Inventory& side) : side_(side) {
    for (const Item& item : side.items()) {
      if (item.role != Role::kWeight || item.shape.size() < 2 || item.path.ends_with("bias"))
        continue;
      const std::string_view scope = ScopeOfPathOrKey(item.path);
      const std::string_view word = LastWordOf(item.path);
      const auto [shorter, longer] = std::minmax(item.shape[0], item.shape[1]);
      if (word == "recurrent_kernel" && shorter > 0) recurrent_[scope] = item.shape;
      if (std::ranges::count(kAttentionInputs, UsualWordFor(OwnNameOfScope(scope))) > 0)
        ++attention_inputs_[ScopeAbove(scope)];
      if (word == "in_proj_weight") attention_inputs_[scope] += 3;
      if (!IsAnyOf(OwnNameOfScope(scope), {"qkv", "qkv_proj", "c_attn"}) ||
          item.shape.size() != 2 || longer != 3 * shorter)
        continue;
      attention_inputs_[ScopeAbove(scope)] += 3;
      is_gpt2_ = is_gpt2_ || (OwnNameOfScope(scope) == "c_attn" && item.shape[1] == longer);
    }
    // A GRU with one bias has reset_after=False, which PyTorch cannot compute.
    for (const Item& item : side.items()) {
      const auto layer = recurrent_.find(ScopeOfPathOrKey(item.path));
      if (layer != recurrent_.end() && item.shape == Shape{3 * layer->second[0]})
        recurrent_.erase(layer);
    }
  }

  UsualForm FormOf(size_t number) const {
    const Item& item = side_[number];
    FormBuilder builder(item);
    if (!item.IsModelState() || item.table != nullptr || !IsNumeric(item.dtype) ||
        item.shape.empty() || ElementCount(item.shape) == 0)
      return builder.form();
    const std::string_view scope = ScopeOfPathOrKey(item.path);
    if (const auto recurrent = recurrent_.find(scope); recurrent != recurrent_.end()) {
      DescribeKerasRecurrent(recurrent->second, builder);
      return builder.form();
    }
    const bool is_of_attention = IsAttention(ScopeAbove(scope));
    if (is_of_attention)
      MergeHeads(UsualWordFor(OwnNameOfScope(scope)), IsKernelOfTensorFlow(side_, number), builder);
    MoveAxes(number, builder);
    if (is_of_attention || IsAttention(scope)) NameWithinAttention(is_of_attention, builder);
    NameTorchRecurrent(builder.form());
    return builder.form();
  }

 private:
  bool IsAttention(std::string_view scope) const {
    return attention_inputs_.contains(scope) && attention_inputs_.at(scope) == 3;
  }

  static void DescribeKerasRecurrent(const Shape& recurrent, FormBuilder& builder) {
    UsualForm& form = builder.form();
    const int64_t units = recurrent[0];
    const bool is_gru = recurrent[1] == 3 * units;
    const std::string word = form.words.front();
    if (builder.shape().back() != recurrent[1] || builder.shape().size() > 2) return;
    if (absl::StrContains(std::string(OwnNameOfScope(form.layer)), "cell"))
      form.layer = std::string(ScopeAbove(form.layer));
    if (const std::string_view way = OwnNameOfScope(form.layer);
        way.starts_with("forward_") || way.starts_with("backward_"))
      form.layer = fmt::format("{}{}", ScopeAbove(form.layer),
                               way.starts_with("backward_") ? "reverse/" : "");
    if (word != "bias" && builder.shape().size() == 2) {
      builder.PutUnitsFirst();
      if (is_gru) builder.SwapFirstGates(units);
      form.words = {word == "weight" ? "weight_ih" : "weight_hh"};
    } else if (is_gru && builder.shape() == Shape{2, 3 * units}) {
      builder.Reshape({6 * units});
      builder.SwapFirstGates(units);
      builder.Split({"bias_ih", "bias_hh"});
    } else if (!is_gru) {
      form.words = {"bias_ih", "bias_hh"};
      form.is_sum = true;
    }
  }

  // "weight_ih_l1_reverse" is the weight_ih of the layer "l1/reverse".
  static void NameTorchRecurrent(UsualForm& form) {
    std::string& word = form.words.front();
    const size_t mark = word.find("h_l");
    if (mark == std::string::npos ||
        !IsAnyOf(word.substr(0, mark + 1), {"weight_ih", "weight_hh", "bias_ih", "bias_hh"}))
      return;
    const std::string level = word.substr(mark + 2, word.find('_', mark + 2) - mark - 2);
    form.layer += fmt::format("{}{}", level == "l0" ? "" : level + '/',
                              word.ends_with("_reverse") ? "reverse/" : "");
    word.resize(mark + 1);
  }

  // Keras gives the heads an axis of their own.
  static void MergeHeads(const std::string& projection, bool is_kernel, FormBuilder& builder) {
    const Shape shape = builder.shape();
    const bool is_input = std::ranges::count(kAttentionInputs, projection) > 0;
    if (is_input && shape.size() == 2 && builder.form().words.front() == "bias")
      builder.Reshape({shape[0] * shape[1]});
    if (!is_kernel || shape.size() != 3) return;
    if (is_input) builder.Reshape({shape[0], shape[1] * shape[2]});
    if (projection == "out_proj") builder.Reshape({shape[0] * shape[1], shape[2]});
  }

  void MoveAxes(size_t number, FormBuilder& builder) const {
    const Item& item = side_[number];
    const Shape shape = builder.shape();
    const bool is_conv1d =
        is_gpt2_ && shape.size() == 2 &&
        IsAnyOf(OwnNameOfScope(builder.form().layer), {"c_attn", "c_proj", "c_fc"});
    const bool is_depthwise =
        absl::StrContains(absl::AsciiStrToLower(item.path + item.key), "depthwise") &&
        LastWordOf(item.path) != "pointwise_kernel";
    if (IsKernelOfTensorFlow(side_, number) && is_depthwise && shape.size() == 4) {
      builder.Permute({2, 3, 0, 1});
      builder.Reshape({shape[2] * shape[3], 1, shape[0], shape[1]});
    } else if (IsKernelOfTensorFlow(side_, number) || is_conv1d) {
      builder.PutUnitsFirst();
    } else if (const int64_t run = side_.MeaningOf(number).interleaved_rows;
               run > 0 && run % 2 == 0 && shape[0] % run == 0) {
      builder.Reshape({shape[0] / run, run / 2, 2, ElementCount(shape) / shape[0]});
      builder.Permute({0, 2, 1, 3});
      builder.Reshape(shape);
    }
  }

  // The projections count as one layer, since their order among each other says nothing.
  static void NameWithinAttention(bool is_in_projection, FormBuilder& builder) {
    UsualForm& form = builder.form();
    const std::string projection = UsualWordFor(OwnNameOfScope(form.layer));
    std::string word = form.words.front();
    const bool is_packed = word.starts_with("in_proj_");
    const bool is_fused =
        is_packed || (is_in_projection && IsAnyOf(projection, {"qkv", "qkv_proj", "c_attn"}));
    if (is_fused ? builder.shape().front() % 3 != 0
                 : !is_in_projection || !IsAnyOf(projection, {"query", "key", "value", "out_proj"}))
      return;
    if (is_packed) word = word.substr(word.rfind('_') + 1);
    if (!is_packed) form.layer = std::string(ScopeAbove(form.layer));
    form.words = {projection + '/' + word};
    if (is_fused) builder.Split({"query/" + word, "key/" + word, "value/" + word});
  }

  const Inventory& side_;
  // These are by scope.
  std::map<std::string_view, Shape> recurrent_;
  std::map<std::string_view, int> attention_inputs_;
  bool is_gpt2_ = false;  // Its dense layers are [in, out] in PyTorch too.
};

Conversion::Piece PieceOf(const UsualForm& form, const VariablePart& part) {
  Conversion::Piece piece{part.item, form.to_usual, form.is_sum && part.number > 0};
  if (form.words.size() > 1 && !form.is_sum) {
    const int64_t rows = form.part_shape.front();
    piece.steps.push_back({kRows, {static_cast<int64_t>(part.number) * rows, rows}});
  }
  return piece;
}

bool OnlyPermutes(const LayoutSteps& steps) {
  return std::ranges::all_of(steps, [](const LayoutStep& step) { return step.kind == kPermute; });
}

}  // namespace

Shape Conversion::Axes() const {
  if (pieces.size() != 1 || !OnlyPermutes(pieces.front().steps) || !OnlyPermutes(after)) return {};
  Shape axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return ShapeAfter(ShapeAfter(axes, pieces.front().steps), after);
}

std::string Conversion::Summary() const {
  if (pieces.size() > 1)
    return fmt::format("{} from {}", is_sum ? "added" : "joined", pieces.size());
  if (pieces.front().is_zero) return "zero, as the other bias has the sum";
  const LayoutSteps& steps = pieces.front().steps;
  if (!steps.empty() && steps.back().kind == kRows && steps.back().numbers.size() == 2)
    return "split off";
  if (pieces.front().steps.empty() && after.empty()) return "one of two biases";
  return Axes().empty() ? "rearranged" : "transposed";
}

Layouts::Layouts(const Inventory& items) : items_(&items), leaning_(LeaningOf(items)) {
  const FormFinder finder(items);
  forms_.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    forms_.push_back(finder.FormOf(i));
    is_known_ = is_known_ || IsKernelOfTorch(items, i) || IsKernelOfTensorFlow(items, i);
  }
}

std::vector<size_t> Layouts::InCreationOrder(std::vector<size_t> items) const {
  const Inventory& side = *items_;
  const std::vector<ObjectFacts>& objects = side.model().stored().listing().objects;
  std::erase_if(items, [&](size_t i) { return !side[i].IsModelState(); });
  // A Bidirectional makes its forward layer first.
  std::map<size_t, std::string> keys;
  for (const size_t i : items)
    keys[i] = absl::StrReplaceAll(std::string(side[i].ShortKey()), {{"backward_", "reverse_"}});
  std::ranges::stable_sort(items, NaturalLess,
                           [&](size_t i) -> std::string_view { return keys[i]; });
  if (!objects.empty())
    std::ranges::stable_sort(items, {},
                             [&](size_t i) { return objects[IndexOf(side[i].tensor)].order; });
  return items;
}

ConversionPtr ConversionOf(const Layouts& from, std::span<const VariablePart> parts,
                           const Layouts& to, size_t item) {
  const UsualForm& wanted = to[item];
  const UsualForm& first = from[parts.front().item];
  const Item& origin = from.items()[parts.front().item];
  const bool is_whole =
      first.words.size() == parts.size() &&
      std::ranges::count(parts, parts.front().item, &VariablePart::item) == std::ssize(parts);
  if (is_whole && first.to_usual == wanted.to_usual && first.is_sum == wanted.is_sum)
    return nullptr;
  // Converting a file keeps its keys and its axes, but may lose the names that show the layout.
  if (const Item& own = to.items()[item];
      is_whole && origin.shape == own.shape && OnlyPermutes(first.to_usual) &&
      OnlyPermutes(wanted.to_usual) &&
      (origin.ShortKey() == own.ShortKey() || !from.is_known() || !to.is_known()))
    return nullptr;
  const auto fits = [&](const VariablePart& part) {
    return from[part.item].part_shape == wanted.part_shape &&
           from.items()[part.item].dtype == origin.dtype;
  };
  // Axes can still be put in order where the sizes differ, so that the overlap can be copied.
  const bool overlaps = is_whole && parts.size() == 1 && origin.shape != to.items()[item].shape &&
                        first.part_shape.size() == wanted.part_shape.size() &&
                        OnlyPermutes(wanted.from_usual) && OnlyPermutes(first.to_usual);
  if (!IsNumeric(origin.dtype) || origin.table != nullptr ||
      (!std::ranges::all_of(parts, fits) && !overlaps))
    return nullptr;
  Conversion conversion{
      .is_sum = wanted.is_sum,
      .after = wanted.from_usual,
      .shape = overlaps ? ShapeAfter(first.part_shape, wanted.from_usual) : to.items()[item].shape};
  for (const VariablePart& part : parts)
    conversion.pieces.push_back(PieceOf(from[part.item], part));
  return std::make_shared<const Conversion>(std::move(conversion));
}

ConversionPtr ConversionOf(const Layouts& from, size_t origin, const Layouts& to, size_t item) {
  if (from[origin].words.size() != to[item].words.size()) return nullptr;
  std::vector<VariablePart> parts;
  while (parts.size() < to[item].words.size()) parts.push_back({origin, parts.size()});
  return ConversionOf(from, parts, to, item);
}

ConversionPtr WithChannelsMoved(const Conversion& conversion, int64_t channels) {
  if (conversion.Axes() != Shape{1, 0}) return nullptr;
  const bool is_to_torch = conversion.after.empty();
  const Shape usual =
      is_to_torch ? conversion.shape : Shape{conversion.shape[1], conversion.shape[0]};
  if (channels < 1 || usual[1] % channels != 0) return nullptr;
  const int64_t places = usual[1] / channels;
  Conversion moved = conversion;
  moved.after.insert(moved.after.begin(),
                     {{kReshape, is_to_torch ? Shape{usual[0], places, channels}
                                             : Shape{usual[0], channels, places}},
                      {kPermute, {0, 2, 1}},
                      {kReshape, usual}});
  return std::make_shared<const Conversion>(std::move(moved));
}

bool HaveOtherLayouts(const Inventory& a, const Inventory& b) {
  return LeaningOf(a) * LeaningOf(b) < 0;
}

}  // namespace ckptscope
