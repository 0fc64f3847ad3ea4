#include "core/formats/tensorflow/meaning/tables.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/base/text.h"
#include "core/model/meaning.h"
#include "core/model/slot_names.h"

namespace ckptscope {
namespace {

using Layout = KeyedTable::Layout;

constexpr std::string_view kKeysSuffix = "-keys";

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
  constexpr std::string_view kPartMark = "/part_";
  const bool is_object = stem.ends_with(kTableAttribute);
  if (is_object) stem.resize(stem.size() - kTableAttribute.size());
  if (layout == Layout::kRecommendersAddons)
    return stem.substr(0, stem.rfind(is_object ? "/" : kShardMark));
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

// Whether `next` can be stacked below `rows` rows that have the dtype and row shape of `first`.
bool Stacks(const TensorInfo& first, const TensorInfo& next, int64_t rows) {
  Shape stacked = next.shape;
  stacked[0] += rows;
  return first.dtype == next.dtype &&
         std::ranges::equal(std::span(first.shape).subspan(1), std::span(next.shape).subspan(1)) &&
         IsValidShape(stacked);
}

bool IsInShardList(std::string_view stem) {
  if (!stem.ends_with(kTableAttribute)) return false;
  stem.remove_suffix(kTableAttribute.size());
  const std::string_view number = LastPart(stem);
  return !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos &&
         LastPart(stem.substr(0, stem.rfind('/'))).starts_with(kShardListMark);
}

Layout LayoutOf(const Checkpoint& checkpoint, const std::string& stem, const TensorInfo& keys) {
  if (checkpoint.Find(stem + "-versions")) return Layout::kDeepRec;
  if (LastPart(stem).find(kShardMark) != std::string_view::npos || IsInShardList(stem))
    return Layout::kRecommendersAddons;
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

}  // namespace

std::vector<KeyedTable> FindKeyedTables(const Checkpoint& checkpoint) {
  std::vector<std::string> stems;
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    if (tensor.key.ends_with(kKeysSuffix))
      stems.push_back(tensor.key.substr(0, tensor.key.size() - kKeysSuffix.size()));
  }
  std::ranges::sort(stems, NaturalLess);

  std::vector<KeyedTable> tables;
  std::map<std::string, size_t> by_name;

  for (const std::string& stem : stems) {
    const TensorId keys = checkpoint.Find(stem + "-keys").value();
    const std::optional<TensorId> values = checkpoint.Find(stem + "-values");
    if (!values || !IsPair(checkpoint.tensor(keys), checkpoint.tensor(*values))) continue;
    const Layout layout = LayoutOf(checkpoint, stem, checkpoint.tensor(keys));
    const std::string name = NameOfStem(stem, layout);
    const auto [place, is_new] = by_name.try_emplace(name, tables.size());
    if (is_new) tables.push_back({.name = name, .layout = layout});
    KeyedTable& table = tables[place->second];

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
  }
  LinkSlotTables(checkpoint, tables);
  return tables;
}

}  // namespace ckptscope
