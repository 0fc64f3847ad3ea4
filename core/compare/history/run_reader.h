#pragma once

#include <deque>
#include <functional>

#include "core/compare/history/lockstep.h"
#include "core/model/inventory.h"

namespace ckptscope {

// Changes whenever any of the save's files changes.
std::string StampOf(const Save& save);
// A hash of the item's shape and checksums; 0 if the format has no checksums.
uint64_t IdentityOf(const Inventory& side, const Item& item);

// One save, and what has been read of it.
struct SaveReading {
  Address address;
  std::string stamp;
  absl::StatusOr<std::shared_ptr<const Inventory>> now;  // Fails unless the save's files are whole.
  std::shared_ptr<const Inventory> previous;             // Null if there is none that opens.
  // For each item. Nothing is read of a keyed table, or of a tensor with the previous checksum.
  std::vector<SeriesStep> steps;
};

// An update needs two saves, and no save fits in memory. To read each only once, this reads a group
// of saves side by side, and keeps the results until they are asked for.
class RunReader {
 public:
  using Filter = std::function<bool(const Save&)>;

  static constexpr size_t kLargestGroup = 32;

  // `run` must outlive the reader. Without it, each save is a group by itself.
  explicit RunReader(std::span<const Save> run = {}, size_t largest_group = kLargestGroup)
      : run_(run), largest_group_(largest_group) {}

  // A group ends before the first save that fails the filter.
  void ReadAheadOnlyWhere(Filter is_needed) { is_needed_ = std::move(is_needed); }
  bool has_read_ahead() const { return !ahead_.empty(); }

  // `before` may be null. The caller must check `work` before it trusts the result.
  SaveReading Take(const Save& save, const Save* before, const Work& work);

 private:
  void OpenGroup(const Save& first, const Save* before);
  void ReadGroup(const Work& work);

  std::span<const Save> run_;
  size_t largest_group_;
  Filter is_needed_;
  std::deque<SaveReading> ahead_;
};

}  // namespace ckptscope
