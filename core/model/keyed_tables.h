#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// In the stems of Recommenders-Addons' tables: "emb_mht_1of2", or in TF2 "tables_of_emb/0".
constexpr std::string_view kShardMark = "_mht_";
constexpr std::string_view kShardListMark = "tables_of_";
constexpr std::string_view kTableAttribute = "/.ATTRIBUTES/table";

// Rows stored by id. Only the names of its tensors mark one.
struct KeyedTable {
  enum class Layout : std::uint8_t { kDeepRec, kRecommendersAddons, kLookup, kDenseLookup };

  std::string name;  // Its stem, without partition marks.
  Layout layout = Layout::kLookup;
  // One tensor for each partition. The last two are empty unless every row has one.
  std::vector<TensorId> keys;
  std::vector<TensorId> values;
  std::vector<TensorId> versions;
  std::vector<TensorId> freqs;
  std::vector<TensorId> members;  // All its tensors, those above included.
  int64_t rows = 0;
  int64_t dim = 0;

  // If it is another table's slot: that table's place in the list. A slot whose table is not known
  // has only its name.
  std::optional<size_t> slot_of;
  std::string slot;
  std::string optimizer;

  const char* LayoutTitle() const;
};

}  // namespace ckptscope
