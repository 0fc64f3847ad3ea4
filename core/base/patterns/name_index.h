#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ckptscope {

// Finds names by how they begin, without a pass over all of them. The names must outlive it.
class NameIndex {
 public:
  struct Entry {
    std::string_view name;
    size_t number = 0;
  };

  explicit NameIndex(std::vector<Entry> entries);

  // These give each number once, in rising order.
  std::vector<size_t> StartingWithAny(std::span<const std::string> starts) const;
  // By whole parts. The empty scope holds everything.
  std::vector<size_t> InScope(std::string_view scope) const;

 private:
  void AddStartingWith(std::string_view start, std::vector<size_t>& numbers) const;

  std::vector<Entry> entries_;
};

}  // namespace ckptscope
