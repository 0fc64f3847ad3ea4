#pragma once

#include <cstddef>
#include <forward_list>
#include <memory>
#include <mutex>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "core/base/job_scope.h"

namespace ckptscope {

// A value that is computed on first use. Other threads wait for that computation.
template <typename Value>
class Once {
 public:
  // The reference lasts as long as this object.
  const Value& Get(absl::FunctionRef<Value()> compute) const {
    const std::scoped_lock lock(mutex_);
    if (is_final_) return values_.front();
    values_.push_front(compute());
    // An error that comes from a failed storage may pass.
    is_final_ = true;
    if constexpr (requires(Value value) { value.ok(); })
      is_final_ = values_.front().ok() || FailureOfJob().ok();
    return values_.front();
  }

 private:
  mutable std::mutex mutex_;
  mutable std::forward_list<Value> values_;
  mutable bool is_final_ = false;
};

// A Once for each key. Threads with different keys do not wait for each other.
template <typename Value>
class Memo {
 public:
  // The reference lasts as long as the memo.
  const Value& Get(size_t key, absl::FunctionRef<Value()> compute) const {
    return CellFor(key).Get(compute);
  }

 private:
  const Once<Value>& CellFor(size_t key) const {
    const std::scoped_lock lock(mutex_);
    auto& cell = cells_[key];
    if (!cell) cell = std::make_unique<Once<Value>>();
    return *cell;
  }

  mutable std::mutex mutex_;
  mutable absl::flat_hash_map<size_t, std::unique_ptr<Once<Value>>> cells_;
};

}  // namespace ckptscope
