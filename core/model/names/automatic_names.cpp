#include "core/model/names/automatic_names.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/model/slot_names.h"

namespace ckptscope {
namespace {

bool IsKerasClass(std::string_view part) {
  constexpr std::string_view kClasses =
      " "
      "additive_attention attention batch_normalization bidirectional conv1d conv1d_transpose "
      "conv2d conv2d_transpose conv3d conv3d_transpose conv_lstm1d conv_lstm2d conv_lstm3d "
      "conv_lstm_cell dense dense_features depthwise_conv1d depthwise_conv2d einsum_dense "
      "embedding functional group_normalization grouped_query_attention gru gru_cell "
      "layer_normalization locally_connected1d locally_connected2d lstm lstm_cell model "
      "multi_head_attention normalization p_re_lu rms_normalization rnn seed_generator "
      "separable_conv1d separable_conv2d sequential simple_rnn simple_rnn_cell "
      "spectral_normalization stacked_rnn_cells sync_batch_normalization time_distributed "
      "variable ";
  std::string_view stem = WithoutNumber(part).stem;
  for (const std::string_view direction : {"forward_", "backward_"}) {
    if (stem.starts_with(direction)) stem.remove_prefix(direction.size());
  }
  const size_t at = kClasses.find(fmt::format(" {} ", stem));
  return at != std::string_view::npos || KnownOptimizer(stem);
}

std::vector<std::string_view> OwnPartsOf(const Item& item) {
  std::vector<std::string_view> parts = PartsOf(item.name);
  std::erase_if(parts, IsKerasClass);
  return parts;
}

std::string OwnNameOf(const Item& item) { return fmt::to_string(fmt::join(OwnPartsOf(item), "/")); }

// For a variable outside any layer, returns the variable's own name.
std::string_view LayerNameOf(const Item& item) {
  return LastPart(item.name.substr(0, item.name.rfind('/')));
}

}  // namespace

std::vector<std::string_view> PartsOf(std::string_view path) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= path.size(); start += parts.back().size() + 1)
    parts.push_back(path.substr(start, path.find('/', start) - start));
  return parts;
}

AutomaticNames::AutomaticNames(const Inventory& from, const Inventory& to) {
  absl::flat_hash_set<std::string_view> parts;
  for (const auto& [side, names] : {std::pair(&from, &from_), {&to, &to_}}) {
    for (size_t i = 0; i < side->size(); ++i) {
      const Item& item = (*side)[i];
      if (item.weight) continue;
      const auto [entry, is_first] = names->try_emplace(OwnNameOf(item), i);
      if (!is_first) entry->second.reset();
      for (const std::string_view part : PartsOf(item.name)) parts.insert(part);
    }
  }
  for (const std::string_view part : parts) {
    const std::string_view stem = WithoutNumber(part).stem;
    if (stem != part && parts.contains(stem)) own_classes_.insert(stem);
  }
}

bool AutomaticNames::IsAutomatic(const Item& item) const {
  const std::string_view layer = LayerNameOf(item);
  return IsKerasClass(layer) || own_classes_.contains(WithoutNumber(layer).stem);
}

bool AutomaticNames::DifferOnlyAutomatically(const Item& item, const Item& partner) const {
  // If neither name exists on the other side, different numbers do not contradict the keys.
  const bool neither_name_matches =
      !from_.contains(OwnNameOf(item)) && !to_.contains(OwnNameOf(partner));
  return std::ranges::equal(
      OwnPartsOf(item), OwnPartsOf(partner), [&](std::string_view here, std::string_view there) {
        const std::string_view stem = WithoutNumber(here).stem;
        return here == there || (stem == WithoutNumber(there).stem &&
                                 (neither_name_matches || own_classes_.contains(stem)));
      });
}

std::optional<size_t> AutomaticNames::FindByOwnName(const Item& item) const {
  const std::string name = OwnNameOf(item);
  const auto found = from_.find(name);
  // "kernel" alone names no layer.
  if (found == from_.end() || name.find('/') == std::string::npos || IsAutomatic(item) ||
      !to_.at(name))
    return std::nullopt;
  return found->second;
}

std::string AutomaticNames::KindOfLayer(const Item& item) {
  std::vector<std::string_view> parts = OwnPartsOf(item);
  if (!parts.empty()) parts.pop_back();
  parts.push_back(LayerNameOf(item));
  for (std::string_view& part : parts) part = WithoutNumber(part).stem;
  return fmt::to_string(fmt::join(parts, "/"));
}

}  // namespace ckptscope
