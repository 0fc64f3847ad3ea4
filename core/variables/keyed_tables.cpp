#include "core/variables/keyed_tables.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/base/text.h"
#include "core/variables/meaning.h"
#include "core/variables/slot_names.h"

namespace ckptscope {
namespace {

using Layout = KeyedTable::Layout;
using TablesByName = std::map<std::string, size_t, std::less<>>;

constexpr std::string_view kKeysSuffix = "-keys";
constexpr std::string_view kShardMark = "_mht_";
constexpr std::array kSuffixes = {"-keys",
                                  "-values",
                                  "-versions",
                                  "-freqs",
                                  "-partition_offset",
                                  "-keys_filtered",
                                  "-versions_filtered",
                                  "-freqs_filtered",
                                  "-partition_filter_offset",
                                  "-init_table",
                                  "-blacklist",
                                  "-freq_keys",
                                  "-freq_values"};

std::string NameOfStem(std::string stem, Layout layout) {
  constexpr std::string_view kObjectSuffix = "/.ATTRIBUTES/table";
  constexpr std::string_view kPartMark = "/part_";
  if (stem.ends_with(kObjectSuffix)) stem.resize(stem.size() - kObjectSuffix.size());
  if (layout == Layout::kRecommendersAddons) return stem.substr(0, stem.rfind(kShardMark));
  for (size_t at = stem.find(kPartMark); at != std::string::npos;
       at = stem.find(kPartMark, at + 1)) {
    const size_t end = std::min(stem.find('/', at + 1), stem.size());
    if (WithoutNumber(std::string_view(stem).substr(at + 1, end - at - 1)).stem == "part")
      return stem.erase(at, end - at);
  }
  return stem;
}

bool IsPair(const TensorInfo& keys, const TensorInfo& values) {
  const bool has_id_shape =
      keys.shape.size() == 1 || (keys.shape.size() == 2 && keys.shape[1] == 1);
  return has_id_shape && (IsInteger(keys.dtype) || keys.dtype == DType::kString) &&
         !values.shape.empty() && values.shape[0] == keys.shape[0];
}

// Whether `next` can go below `rows` rows like `first`.
bool Stacks(const TensorInfo& first, const TensorInfo& next, int64_t rows) {
  Shape stacked = next.shape;
  stacked[0] += rows;
  return first.dtype == next.dtype &&
         std::ranges::equal(std::span(first.shape).subspan(1), std::span(next.shape).subspan(1)) &&
         IsValidShape(stacked);
}

Layout LayoutOf(const Checkpoint& checkpoint, const std::string& stem, const TensorInfo& keys) {
  if (checkpoint.Find(stem + "-versions")) return Layout::kDeepRec;
  if (LastPart(stem).find(kShardMark) != std::string_view::npos) return Layout::kRecommendersAddons;
  return keys.shape.size() == 2 ? Layout::kDenseLookup : Layout::kLookup;
}

void AddPartition(const Checkpoint& checkpoint, const std::string& stem, TensorId keys,
                  TensorId values, KeyedTable& table) {
  const Shape& shape = checkpoint.tensor(values).shape;
  table.keys.push_back(keys);
  table.values.push_back(values);
  table.rows += shape[0];
  table.dim = ElementCount(Shape(shape.begin() + 1, shape.end()));
  for (const char* suffix : kSuffixes) {
    if (const auto member = checkpoint.Find(stem + suffix)) table.members.push_back(*member);
  }
  for (const auto& [suffix, column] :
       {std::pair("-versions", &table.versions), {"-freqs", &table.freqs}}) {
    const std::optional<TensorId> id = checkpoint.Find(stem + suffix);
    if (id && checkpoint.tensor(*id).dtype == DType::kInt64 &&
        checkpoint.tensor(*id).shape == Shape{shape[0]})
      column->push_back(*id);
  }
}

// A slot's name is its table's and one more part. Users rename optimizers, so any part will do.
void LinkByScope(KeyedTable& table, const TablesByName& by_name) {
  const std::string_view suffix = LastPart(table.name);
  if (suffix.size() == table.name.size() || suffix.starts_with("block")) return;
  const std::string owner = table.name.substr(0, table.name.size() - suffix.size() - 1);
  const auto found = by_name.find(owner);
  if (found == by_name.end()) return;
  const auto known = SlotOfSuffix(
      suffix, [&](const std::string& other) { return by_name.contains(owner + "/" + other); });
  const SlotKind kind = known.value_or(SlotKind{WithoutNumber(suffix).stem, suffix});
  table.slot_of = found->second;
  table.slot = kind.name;
  table.optimizer = kind.optimizer;
}

// Here it is "<table>_<optimizer>_<slot>", in a scope that tells nothing.
void LinkByLastPart(KeyedTable& table, const TablesByName& by_last_part) {
  const std::string_view name = LastPart(table.name);
  for (size_t cut = name.find('_'); cut != std::string_view::npos; cut = name.find('_', cut + 1)) {
    const auto owner = by_last_part.find(name.substr(0, cut));
    const std::string_view rest = name.substr(cut + 1);
    const auto optimizer = KnownOptimizer(rest.substr(0, rest.find('_')));
    if (owner == by_last_part.end() || !optimizer) continue;
    table.slot_of = owner->second;
    table.slot = rest.substr(rest.rfind('_') + 1);
    table.optimizer = *optimizer;
  }
}

}  // namespace

const char* KeyedTable::LayoutTitle() const {
  constexpr std::array kTitles = {"DeepRec table", "Recommenders-Addons table", "lookup table",
                                  "dense lookup table, with its empty buckets"};
  return kTitles.at(static_cast<size_t>(layout));
}

std::vector<KeyedTable> FindKeyedTables(const Checkpoint& checkpoint) {
  std::vector<std::string> stems;
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    if (tensor.key.ends_with(kKeysSuffix))
      stems.push_back(tensor.key.substr(0, tensor.key.size() - kKeysSuffix.size()));
  }
  std::ranges::sort(stems, NaturalLess);

  std::vector<KeyedTable> tables;
  TablesByName by_name;
  TablesByName by_last_part;
  for (const std::string& stem : stems) {
    const TensorId keys = checkpoint.Find(stem + "-keys").value();
    const std::optional<TensorId> values = checkpoint.Find(stem + "-values");
    if (!values || !IsPair(checkpoint.tensor(keys), checkpoint.tensor(*values))) continue;
    const Layout layout = LayoutOf(checkpoint, stem, checkpoint.tensor(keys));
    const std::string name = NameOfStem(stem, layout);
    const auto [place, is_new] = by_name.try_emplace(name, tables.size());
    if (is_new) tables.push_back({.name = name, .layout = layout});
    KeyedTable& table = tables[place->second];
    by_last_part.try_emplace(std::string(LastPart(name)), place->second);
    // A partition that does not fit the others stays a set of plain tensors.
    if (is_new ||
        (Stacks(checkpoint.tensor(table.keys[0]), checkpoint.tensor(keys), table.rows) &&
         Stacks(checkpoint.tensor(table.values[0]), checkpoint.tensor(*values), table.rows))) {
      AddPartition(checkpoint, stem, keys, *values, table);
    }
  }
  for (KeyedTable& table : tables) {
    if (table.versions.size() != table.keys.size()) table.versions.clear();
    if (table.freqs.size() != table.keys.size()) table.freqs.clear();
    if (table.layout == Layout::kDeepRec) LinkByScope(table, by_name);
    if (table.layout == Layout::kRecommendersAddons) LinkByLastPart(table, by_last_part);
  }
  return tables;
}

}  // namespace ckptscope
