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

// The codes that occur, in rising order.
using CodeCounts = std::vector<CodeCount>;

void MergeCounts(CodeCounts& into, const CodeCounts& more);

// Counts the top 16 bits of elements: all of a narrow dtype, or a float's bin. It uses a table that
// belongs to the thread, so a thread may have one at a time.
class CodeCounter {
 public:
  // At most `element_count` elements may be added, which must be below 2^32.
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

  // With few elements, noting the pages they touch is cheaper than searching all.
  bool tracks_pages_;
  std::bitset<kPages> touched_;
  std::span<uint32_t> table_;
};

}  // namespace ckptscope
