#pragma once

#include <bitset>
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
class CodeCounter {
 public:
  // At most `element_count` elements may be added. The count must be below 2^32.
  explicit CodeCounter(int64_t element_count);
  CodeCounter(const CodeCounter&) = delete;
  CodeCounter& operator=(const CodeCounter&) = delete;
  ~CodeCounter();

  // `width` is 1, 2 or 4.
  void Add(std::span<const std::byte> elements, int width);

  CodeCounts Take();

 private:
  static constexpr size_t kCodesPerPage = 64;
  static constexpr size_t kPages = 65536 / kCodesPerPage;

  template <typename Element>
  void Add(std::span<const std::byte> elements);

  // For few elements, tracking the pages that are used is cheaper than scanning every page.
  bool tracks_pages_;
  std::bitset<kPages> touched_;
  std::span<uint32_t> table_;
};

}  // namespace ckptscope
