#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ckptscope {

struct CodeCount {
  uint16_t code;
  int64_t count;
};

// The codes that occur, in ascending order.
using CodeCounts = std::vector<CodeCount>;

void MergeCounts(CodeCounts& into, const CodeCounts& more);

// Counts elements by their top 16 bits, which are the whole value of a narrow dtype or the bin of a
// float. The counts are in a thread-local array, so a thread may have only one counter at a time.
// It holds fewer than 2^32 elements.
class CodeCounter {
 public:
  // Each code has two counters, used alternately, so that a run of equal values does not stall on
  // one. With more than two, the counters in use no longer fit the first-level cache.
  static constexpr size_t kWays = 2;

  CodeCounter() = default;
  CodeCounter(const CodeCounter&) = delete;
  CodeCounter& operator=(const CodeCounter&) = delete;
  ~CodeCounter();

  // `width` is 1, 2 or 4.
  void Add(std::span<const std::byte> elements, int width);
  // For a kernel that counts while it does other work. It has kWays counters for each code.
  uint32_t* Table();

  CodeCounts Take();

 private:
  std::span<uint32_t> table_;  // Empty until something is counted.
};

}  // namespace ckptscope
