#include "core/analysis/statistics/code_counter.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace ckptscope {
namespace {

constexpr size_t kWays = CodeCounter::kWays;

template <typename Element>
size_t CodeOf(Element element) {
  return sizeof(Element) > 2 ? element >> 16 : element;
}

template <typename Element>
// NOLINTNEXTLINE(readability-non-const-parameter): it is written.
void Count(std::span<const std::byte> elements, uint32_t* table) {
  const size_t count = elements.size() / sizeof(Element);
  const std::byte* data = elements.data();
  size_t i = 0;
  // Loads and stores set the pace, so one load brings several codes.
  constexpr size_t kInWord = sizeof(uint64_t) / sizeof(Element);
  constexpr size_t kBits = 8 * sizeof(Element);
  for (; i + kInWord <= count; i += kInWord) {
    uint64_t word = 0;
    std::memcpy(&word, data + (i * sizeof(Element)), sizeof word);
#pragma GCC unroll 8
    for (size_t next = 0; next < kInWord; ++next)
      ++table[(CodeOf(static_cast<Element>(word >> (next * kBits))) * kWays) + (next % kWays)];
  }
  for (Element element = 0; i < count; ++i) {
    std::memcpy(&element, data + (i * sizeof element), sizeof element);
    ++table[CodeOf(element) * kWays];
  }
}

}  // namespace

void MergeCounts(CodeCounts& into, const CodeCounts& more) {
  if (more.empty()) return;
  // Most codes are in both, so a result with room for all would be half empty.
  thread_local CodeCounts merged;
  merged.clear();
  auto old = into.begin();
  for (CodeCount added : more) {
    for (; old != into.end() && old->code < added.code; ++old) merged.push_back(*old);
    if (old != into.end() && old->code == added.code) added.count += (old++)->count;
    merged.push_back(added);
  }
  merged.insert(merged.end(), old, into.end());
  into = merged;
}

CodeCounter::~CodeCounter() { Take(); }

void CodeCounter::Add(std::span<const std::byte> elements, int width) {
  if (width == 1) Count<uint8_t>(elements, Table());
  if (width == 2) Count<uint16_t>(elements, Table());
  if (width == 4) Count<uint32_t>(elements, Table());
}

uint32_t* CodeCounter::Table() {
  thread_local std::vector<uint32_t> table(65536 * kWays);  // All zero between uses.
  table_ = table;
  return table.data();
}

CodeCounts CodeCounter::Take() {
  constexpr size_t kPage = 64 * kWays;
  static constexpr std::array<uint32_t, kPage> kUnused{};
  const std::span<uint32_t> table = std::exchange(table_, {});
  std::vector<size_t> used_pages;
  for (size_t start = 0; start < table.size(); start += kPage) {
    if (std::memcmp(&table[start], kUnused.data(), sizeof kUnused) != 0)
      used_pages.push_back(start);
  }
  CodeCounts counts;
  counts.reserve(used_pages.size() * kPage / kWays);
  for (const size_t start : used_pages) {
    const auto page = table.subspan(start).first<kPage>();
    for (size_t at = 0; at < kPage; at += kWays) {
      int64_t count = 0;
      for (const uint32_t counter : page.subspan(at).first<kWays>()) count += counter;
      if (count > 0) counts.push_back({static_cast<uint16_t>((start + at) / kWays), count});
    }
    std::ranges::fill(page, 0);
  }
  return counts;
}

}  // namespace ckptscope
