#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/statistics/difference.h"
#include "core/model/names/name_matcher.h"
#include "core/model/plain_values.h"

namespace ckptscope {

enum class PairStatus : std::uint8_t {
  kIdentical,     // The bytes were compared.
  kSameChecksum,  // Only the checksums in the indexes were compared.
  kUnknown,       // The checksums are inconclusive.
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
  // Set for numeric variables, even across dtypes. It covers the overlap of different shapes, or
  // the common rows of keyed tables.
  std::shared_ptr<const Difference> difference;
  std::optional<RowCounts> rows;
  absl::Status error;
  bool has_other_filtered_ids = false;  // Filtered ids have a frequency, but no row yet.

  // Whether the pair is the same, or changed by at most `tolerance` with the same ids and the same
  // non-finite values.
  bool Passes(std::optional<double> tolerance) const;
};

struct ItemPair {
  std::optional<size_t> a;
  std::optional<size_t> b;
};

// When to pair TensorFlow's names with PyTorch's, and transpose the kernels.
enum class Translation : std::uint8_t { kNever, kBetweenLayouts, kAlways };

struct Pairing {
  PairBy by = PairBy::kKey;
  std::vector<Rename> renames;  // From A's names to B's.
  // The renames of the edit that turned A into B, in order. One that matches nothing is no error.
  std::vector<Rename> edits;
  Translation translation = Translation::kNever;

  bool operator==(const Pairing&) const = default;
};

using InventoryPtr = std::shared_ptr<const Inventory>;

// Pairs the items of two checkpoints; each item is in exactly one pair. Pairing reads no values,
// and a Comparison is immutable.
class Comparison {
 public:
  // The inventories must cover every key. Fails if a rename pairs nothing.
  static absl::StatusOr<Comparison> Of(InventoryPtr a, InventoryPtr b, const Pairing& pairing,
                                       const Work& work = {});

  const Inventory& a() const { return *a_; }
  const Inventory& b() const { return *b_; }
  // The pairs in A's order, followed by the items that only B has.
  std::span<const ItemPair> pairs() const { return pairs_; }
  // Returns A's item, or B's item if A has none.
  const Item& ItemOf(size_t pair) const;
  // The pairs of a weight's slots, on either side.
  std::vector<size_t> SlotsOf(size_t pair) const;
  std::optional<size_t> WeightOf(size_t pair) const;
  // Returns nullopt unless both sides have the item.
  std::optional<PairedBy> EvidenceOf(size_t pair) const;
  // Warnings to show with the results: doubtful pairs, and rows that are not compared.
  const std::vector<std::string>& caveats() const { return caveats_; }
  // Numbers beside the tensors, such as the epoch, that differ.
  const std::vector<ChangedValue>& changed_values() const { return changed_values_; }

  // Compares a pair using only the indexes: shapes, dtypes and checksums.
  PairOutcome CompareByChecksum(size_t pair) const;
  // Compares the values of a pair. If the work is cancelled, the status is kUnreadable.
  PairOutcome CompareValues(size_t pair, const Work& work) const;
  // Compares many pairs in parallel. `report` is called in the order of `pairs`, by one thread at a
  // time. Fails only when cancelled.
  absl::Status CompareValues(std::span<const size_t> pairs, const Work& work,
                             absl::FunctionRef<void(size_t, PairOutcome)> report) const;
  // Returns how many bytes of A a comparison of the pair's values reads.
  int64_t BytesOf(size_t pair) const;

 private:
  InventoryPtr a_;
  InventoryPtr b_;
  std::vector<ItemPair> pairs_;  // Item i of A is in pair i.
  std::vector<size_t> pair_of_b_;
  std::vector<PairedBy> evidence_;  // For each item of A.
  std::vector<std::string> caveats_;
  std::vector<ChangedValue> changed_values_;
};

}  // namespace ckptscope
