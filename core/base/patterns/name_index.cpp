#include "core/base/patterns/name_index.h"

#include <algorithm>

namespace ckptscope {
namespace {

std::vector<size_t> SortedUnique(std::vector<size_t> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

}  // namespace

NameIndex::NameIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::ranges::sort(entries_, {}, &Entry::name);
}

std::vector<size_t> NameIndex::StartingWithAny(std::span<const std::string> starts) const {
  std::vector<size_t> numbers;
  for (const std::string& start : starts) AddStartingWith(start, numbers);
  return SortedUnique(std::move(numbers));
}

std::vector<size_t> NameIndex::InScope(std::string_view scope) const {
  std::vector<size_t> numbers;
  for (const Entry& entry : std::ranges::equal_range(entries_, scope, {}, &Entry::name))
    numbers.push_back(entry.number);
  AddStartingWith(scope.empty() ? "" : std::string(scope) + '/', numbers);
  return SortedUnique(std::move(numbers));
}

void NameIndex::AddStartingWith(std::string_view start, std::vector<size_t>& numbers) const {
  for (auto entry = std::ranges::lower_bound(entries_, start, {}, &Entry::name);
       entry != entries_.end() && entry->name.starts_with(start); ++entry)
    numbers.push_back(entry->number);
}

}  // namespace ckptscope
