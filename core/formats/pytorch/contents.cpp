#include "core/formats/pytorch/contents.h"

#include <algorithm>
#include <bit>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/tensor/elements.h"

namespace ckptscope {
namespace {

// NOLINTBEGIN(misc-no-recursion): the depth is bounded.
class ContentsWalker {
 public:
  using Node = Pickle::Node;
  using Kind = Pickle::Kind;

  ContentsWalker(const Pickle& pickle, bool with_places)
      : pickle_(pickle), with_places_(with_places) {}

  // A module's members join with dots, so `key` then ends in the module's name and `is_member` is
  // set.
  void Walk(const Node& node, const std::string& key, bool is_member = false) {
    // Shared nodes can spell far more keys than the pickle has bytes.
    effort_ += std::ssize(key) + 64;
    is_too_large_ = is_too_large_ || effort_ > Pickle::kLargest / 2 ||
                    std::ssize(above_) >= PickleContents::kDeepest;
    if (is_too_large_ || std::ranges::count(above_, &node) > 0) return;
    place_.node = IdOf(node);
    place_.is_member = is_member;
    std::optional<PickledTensor> tensor = TensorOf(pickle_, node);
    const bool is_scalar = pickle_.CalleeOf(node) == "numpy.core.multiarray.scalar";
    if (with_places_ && (!tensor || is_scalar)) contents_.other_places.emplace(key, place_);
    if (tensor && is_scalar) {
      AddScalar(*tensor, key);
      return;
    }
    if (tensor) {
      AddTensor(key.empty() ? "tensor" : key, *std::move(tensor));
      if (pickle_.CalleeOf(node) == "torch._utils._rebuild_qtensor")
        AddScale(pickle_.Argument(node, 4), key);
      return;
    }
    above_.push_back(&node);
    if (pickle_.CalleeOf(node) == "torch._utils._rebuild_sparse_tensor") {
      contents_.values.push_back({key, "a sparse tensor, which is neither read nor compared"});
    } else if (IsModule(node)) {
      WalkModule(node, key.empty() ? key : key + (is_member ? '.' : '/'));
    } else if (!is_member) {
      AddValue(node, key);
      WalkChildren(node, key.empty() ? key : key + '/');
    }
    above_.pop_back();
  }

  bool is_too_large() const { return is_too_large_; }
  PickleContents Take() && { return std::move(contents_); }

 private:
  Pickle::Id IdOf(const Node& node) const {
    return static_cast<Pickle::Id>(&node - pickle_.nodes().data());
  }

  bool IsScript(const Node& node) const { return pickle_.CalleeOf(node).starts_with("__torch__"); }

  bool IsModule(const Node& node) const {
    const auto has = [&](const char* part) {
      return pickle_.Field(pickle_[node.state], part).kind != Kind::kNone;
    };
    return node.kind == Kind::kCall &&
           (IsScript(node) || (has("_parameters") && has("_buffers") && has("_modules")));
  }

  void ForEachEntry(const Node& dict, const auto& visit) {
    int64_t position = 0;
    // Any other key, such as a tuple or a parameter, goes by its position.
    const auto offer = [&](const Node& name, const Node& child) {
      ++effort_;
      visit(name.kind == Kind::kText
                ? name.text
                : std::to_string(name.kind == Kind::kInteger ? name.number : position),
            child);
      ++position;
    };
    // Python 2 gave an OrderedDict a list of pairs, and a Counter gets a dict.
    if (pickle_.CalleeOf(dict).starts_with("collections.")) {
      const Node& given = pickle_.Argument(dict, 0);
      for (size_t i = 0; i < given.items.size() && !is_too_large_; ++i)
        offer(pickle_.Item(pickle_.Item(given, i), 0), pickle_.Item(pickle_.Item(given, i), 1));
    }
    for (size_t i = 0; i < dict.entries.size() && !is_too_large_; i += 2) {
      place_ = {.holder = IdOf(dict), .position = i + 1};
      offer(pickle_[dict.entries[i]], pickle_[dict.entries[i + 1]]);
    }
  }

  void WalkModule(const Node& module, const std::string& scope) {
    const auto walk = [&](const std::string& name, const Node& child) {
      Walk(child, scope + name, true);
    };
    const Node& state = pickle_[module.state];
    effort_ += 6 * std::ssize(state.entries);
    if (IsScript(module)) {
      ForEachEntry(state, walk);
      return;
    }
    for (const char* part : {"_parameters", "_buffers", "_modules"})
      ForEachEntry(pickle_.Field(state, part), walk);
  }

  void WalkChildren(const Node& node, const std::string& scope) {
    const auto walk = [&](const std::string& name, const Node& child) {
      Walk(child, scope + name);
    };
    for (size_t i = 0; node.kind != Kind::kSet && i < node.items.size() && !is_too_large_; ++i) {
      place_ = {.holder = IdOf(node), .position = i, .is_item = true};
      walk(std::to_string(i), pickle_.Item(node, i));
    }
    ForEachEntry(node, walk);
    // A state dict's own state holds only the versions of its modules.
    if (!pickle_.CalleeOf(node).starts_with("collections."))
      ForEachEntry(pickle_[node.state], walk);
  }

  void AddScale(const Node& scheme, const std::string& key) {
    AddValue(pickle_.Item(scheme, 1), key + "/scale");
    AddValue(pickle_.Item(scheme, 2), key + "/zero_point");
  }

  // A name may hold a slash itself, so two paths can spell one key.
  void AddTensor(const std::string& wanted, PickledTensor tensor) {
    effort_ += 512;
    std::string key = wanted;
    while (!uses_.try_emplace(key, 1).second) key = fmt::format("{} ({})", wanted, ++uses_[wanted]);
    if (with_places_) contents_.tensor_places.push_back(place_);
    contents_.tensors.emplace_back(std::move(key), std::move(tensor));
  }

  void AddScalar(const PickledTensor& scalar, const std::string& key) {
    if (scalar.bytes->text.size() > 32 || KindOf(scalar.dtype) == DTypeKind::kComplex) return;
    std::string bytes = BytesOfArray(scalar);
    if (std::ssize(bytes) != WidthOf(scalar.dtype)) return;
    const std::span<std::byte> number = std::as_writable_bytes(std::span(bytes));
    if (scalar.is_big_endian) SwapByteOrder(scalar.dtype, number);
    contents_.values.push_back({key, FormatExact(ToDouble(scalar.dtype, number.data())), true,
                                KindOf(scalar.dtype) == DTypeKind::kFloat});
  }

  void AddValue(const Node& node, const std::string& key) {
    effort_ += std::ssize(node.text);
    std::vector<PlainValue>& values = contents_.values;
    if (node.kind == Kind::kText) values.push_back({key, node.text});
    if (node.kind == Kind::kBool)
      values.push_back({key, node.number != 0 ? "true" : "false", true});
    if (node.kind == Kind::kInteger) values.push_back({key, std::to_string(node.number), true});
    if (node.kind == Kind::kFloat)
      values.push_back({key, FormatExact(std::bit_cast<double>(node.number)), true, true});
  }

  const Pickle& pickle_;
  bool with_places_;
  PicklePlace place_;  // Of the node that is walked next.
  PickleContents contents_;
  absl::flat_hash_map<std::string, int> uses_;
  std::vector<const Node*> above_;
  int64_t effort_ = 0;
  bool is_too_large_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

absl::StatusOr<PickleContents> PickleContents::Of(const Pickle& pickle, const std::string& root,
                                                  const std::string& path, bool with_places) {
  ContentsWalker walker(pickle, with_places);
  walker.Walk(pickle.root(), root);
  if (!walker.is_too_large()) return std::move(walker).Take();
  return absl::ResourceExhaustedError(
      fmt::format("the pickle in {} is beyond the limit: it nests more than {} levels deep, or "
                  "spells too many keys",
                  path, kDeepest));
}

}  // namespace ckptscope
