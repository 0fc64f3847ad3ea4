#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// These occur in the key stems of Recommenders-Addons tables: "emb_mht_1of2", or in TF2
// "tables_of_emb/0".
constexpr std::string_view kShardMark = "_mht_";
constexpr std::string_view kShardListMark = "tables_of_";
constexpr std::string_view kTableAttribute = "/.ATTRIBUTES/table";

// Rows stored by id. A keyed table is recognised only by the names of its tensors.
struct KeyedTable {
  enum class Layout : std::uint8_t { kDeepRec, kRecommendersAddons, kLookup, kDenseLookup };

  std::string name;  // The stem of its keys, without partition marks.
  Layout layout = Layout::kLookup;
  // One tensor per partition. `versions` and `freqs` are empty unless every row has an entry.
  std::vector<TensorId> keys;
  std::vector<TensorId> values;
  std::vector<TensorId> versions;
  std::vector<TensorId> freqs;
  std::vector<TensorId> members;  // All the table's tensors, including those above.
  int64_t rows = 0;
  int64_t dim = 0;

  // For a table that is a slot, the index of its weight table in the list. If the weight table is
  // unknown, `slot` is set but `slot_of` is not.
  std::optional<size_t> slot_of;
  std::string slot;
  std::string optimizer;

  const char* LayoutTitle() const;
};

}  // namespace ckptscope
