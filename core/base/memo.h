#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

namespace ckptscope {

// A cache of values that are computed on first use. Threads that ask for the same key wait for a
// single computation; threads with other keys do not wait.
template <typename Value>
class Memo {
 public:
  // The reference lasts as long as the memo.
  const Value& Get(size_t key, absl::FunctionRef<Value()> compute) const {
    Cell& cell = CellFor(key);
    const std::scoped_lock lock(cell.mutex);
    if (!cell.value) cell.value.emplace(compute());
    return *cell.value;
  }

 private:
  struct Cell {
    std::mutex mutex;
    std::optional<Value> value;
  };

  Cell& CellFor(size_t key) const {
    const std::scoped_lock lock(mutex_);
    auto& cell = cells_[key];
    if (!cell) cell = std::make_unique<Cell>();
    return *cell;
  }

  mutable std::mutex mutex_;
  mutable absl::flat_hash_map<size_t, std::unique_ptr<Cell>> cells_;
};

}  // namespace ckptscope
