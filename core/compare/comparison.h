#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/statistics/difference.h"
#include "core/model/names/name_matcher.h"

namespace ckptscope {

enum class PairStatus : std::uint8_t {
  kIdentical,     // The bytes were compared.
  kSameChecksum,  // Only the indexes were.
  kUnknown,       // And they do not tell.
  kChanged,
  kShape,
  kDType,
  kOnlyA,
  kOnlyB,
  kUnreadable
};
constexpr size_t kPairStatusCount = 9;

// For scripts: "only_a".
std::string_view PairStatusName(PairStatus status);

struct RowCounts {
  int64_t common = 0;
  int64_t only_a = 0;
  int64_t only_b = 0;
};

struct PairOutcome {
  PairStatus status = PairStatus::kUnknown;
  // Of numbers: across dtypes too, across shapes of their overlap, and of a table's common rows.
  std::shared_ptr<const Difference> difference;
  std::optional<RowCounts> rows;
  absl::Status error;
  bool has_other_filtered_ids = false;  // Those that a table counts but has no row for.

  // The same, or changed by at most `tolerance` with the same ids and non-finite cells.
  bool Passes(std::optional<double> tolerance) const;
};

struct ItemPair {
  std::optional<size_t> a;
  std::optional<size_t> b;
};

struct Pairing {
  PairBy by = PairBy::kKey;
  std::vector<Rename> renames;  // From A's names to B's.
  std::vector<Rename>
      edits;  // Those that made B of A, each after the last. They need pair nothing.

  bool operator==(const Pairing&) const = default;
};

using InventoryPtr = std::shared_ptr<const Inventory>;

// The items of two checkpoints, each in one pair. It reads no values, and never changes.
class Comparison {
 public:
  // The inventories have every key. Fails if a rename pairs nothing.
  static absl::StatusOr<Comparison> Of(InventoryPtr a, InventoryPtr b, const Pairing& pairing,
                                       const Work& work = {});

  const Inventory& a() const { return *a_; }
  const Inventory& b() const { return *b_; }
  // In A's order, and then those that only B has.
  std::span<const ItemPair> pairs() const { return pairs_; }
  // A's, or B's if only B has it.
  const Item& ItemOf(size_t pair) const;
  // The pairs of a weight's slots, on either side.
  std::vector<size_t> SlotsOf(size_t pair) const;
  std::optional<size_t> WeightOf(size_t pair) const;
  // None unless both have it.
  std::optional<PairedBy> EvidenceOf(size_t pair) const;
  // What the reader must know beside the figures: doubts about the pairs, and rows that are left
  // out.
  const std::vector<std::string>& caveats() const { return caveats_; }

  // From the indexes alone.
  PairOutcome Glance(size_t pair) const;
  // Reads both. A cancelled one comes out unreadable.
  PairOutcome Examine(size_t pair, const Work& work) const;
  // On every core. `report` is called in their order, by one thread at a time. Fails only when
  // cancelled.
  absl::Status Examine(std::span<const size_t> pairs, const Work& work,
                       absl::FunctionRef<void(size_t, PairOutcome)> report) const;
  // What examining it reads of A.
  int64_t BytesOf(size_t pair) const;

 private:
  InventoryPtr a_;
  InventoryPtr b_;
  std::vector<ItemPair> pairs_;  // Item i of A is in pair i.
  std::vector<size_t> pair_of_b_;
  std::vector<PairedBy> evidence_;  // For each item of A.
  std::vector<std::string> caveats_;
};

}  // namespace ckptscope
