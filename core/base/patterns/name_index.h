#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ckptscope {

// Finds names by prefix without scanning all of them. The names must outlive the index.
class NameIndex {
 public:
  struct Entry {
    std::string_view name;
    size_t number = 0;
  };

  explicit NameIndex(std::vector<Entry> entries);

  // Both lookups return each number once, in ascending order.
  std::vector<size_t> StartingWithAny(std::span<const std::string> starts) const;
  // Matches whole path components. The empty scope matches every name.
  std::vector<size_t> InScope(std::string_view scope) const;

 private:
  void AddStartingWith(std::string_view start, std::vector<size_t>& numbers) const;

  std::vector<Entry> entries_;
};

}  // namespace ckptscope
