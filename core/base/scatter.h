#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace ckptscope {

// Writes numbers to scattered places in a large array. Each write is delayed while its cache line
// is prefetched, so that the misses overlap. All values are written once the writer is destroyed.
class ScatterWriter {
 public:
  ScatterWriter() { waiting_.fill({&unused_, 0}); }
  ScatterWriter(const ScatterWriter&) = delete;
  ScatterWriter& operator=(const ScatterWriter&) = delete;
  ~ScatterWriter() {
    for (size_t i = 0; i < waiting_.size(); ++i) Store(unused_, 0);
  }

  void Store(int64_t& place, int64_t value) {
    __builtin_prefetch(&place, /*for_writing=*/1);
    auto& oldest = waiting_[next_++ % waiting_.size()];
    *oldest.first = oldest.second;
    oldest = {&place, value};
  }

 private:
  std::array<std::pair<int64_t*, int64_t>, 32> waiting_;
  size_t next_ = 0;
  int64_t unused_ = 0;
};

}  // namespace ckptscope
