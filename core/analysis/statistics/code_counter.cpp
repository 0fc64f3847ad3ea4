#include "core/analysis/statistics/code_counter.h"

#include <algorithm>
#include <cstring>

namespace ckptscope {
namespace {

// Each code has two counters, used alternately, so that a run of equal values does not stall on one
// counter. With more than two, the counters in use no longer fit the first-level cache.
constexpr size_t kWays = 2;
constexpr int64_t kFewElements = 64 << 10;

// All zero between uses.
std::span<uint32_t> ThreadTable() {
  thread_local std::vector<uint32_t> table(65536 * kWays);
  return table;
}

template <typename Element>
size_t CodeAt(const std::byte* elements, size_t index) {
  const std::byte* end = elements + ((index + 1) * sizeof(Element));
  if constexpr (sizeof(Element) == 1) {
    return static_cast<size_t>(end[-1]);
  } else {
    uint16_t code = 0;
    std::memcpy(&code, end - sizeof code, sizeof code);
    return code;
  }
}

}  // namespace

void MergeCounts(CodeCounts& into, const CodeCounts& more) {
  CodeCounts merged;
  merged.reserve(into.size() + more.size());
  auto old = into.begin();
  for (CodeCount added : more) {
    for (; old != into.end() && old->code < added.code; ++old) merged.push_back(*old);
    if (old != into.end() && old->code == added.code) added.count += (old++)->count;
    merged.push_back(added);
  }
  merged.insert(merged.end(), old, into.end());
  into = std::move(merged);
}

CodeCounter::CodeCounter(int64_t element_count)
    : tracks_pages_(element_count <= kFewElements), table_(ThreadTable()) {}

CodeCounter::~CodeCounter() { Take(); }

void CodeCounter::Add(std::span<const std::byte> elements, int width) {
  if (width == 1) Add<uint8_t>(elements);
  if (width == 2) Add<uint16_t>(elements);
  if (width == 4) Add<uint32_t>(elements);
}

template <typename Element>
void CodeCounter::Add(std::span<const std::byte> elements) {
  const size_t count = elements.size() / sizeof(Element);
  const std::byte* data = elements.data();
  uint32_t* table = table_.data();
  size_t i = 0;
  for (constexpr size_t kAtOnce = 8; i + kAtOnce <= count; i += kAtOnce) {
#pragma GCC unroll 8
    for (size_t next = 0; next < kAtOnce; ++next)
      ++table[(CodeAt<Element>(data, i + next) * kWays) + (next % kWays)];
  }
  for (; i < count; ++i) ++table[CodeAt<Element>(data, i) * kWays];

  if (!tracks_pages_) touched_.set();
  for (i = 0; tracks_pages_ && i < count; ++i) {
    if (const size_t page = CodeAt<Element>(data, i) / kCodesPerPage; !touched_[page])
      touched_[page] = true;
  }
}

CodeCounts CodeCounter::Take() {
  CodeCounts counts;
  for (size_t page = 0; page < kPages; ++page) {
    if (!touched_[page]) continue;
    const auto counters =
        table_.subspan(page * kCodesPerPage * kWays).first<kCodesPerPage * kWays>();
    uint32_t any = 0;
    for (const uint32_t counter : counters) any |= counter;
    if (any == 0) continue;
    for (size_t code = 0; code < kCodesPerPage; ++code) {
      int64_t count = 0;
      for (const uint32_t counter : counters.subspan(code * kWays).first<kWays>()) count += counter;
      if (count > 0)
        counts.push_back({static_cast<uint16_t>((page * kCodesPerPage) + code), count});
    }
    std::ranges::fill(counters, 0);
  }
  touched_.reset();
  return counts;
}

}  // namespace ckptscope
