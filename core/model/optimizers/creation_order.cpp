#include "core/model/optimizers/creation_order.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <absl/strings/str_split.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

using SiblingOrder = std::vector<std::string>;

const std::vector<SiblingOrder>& SiblingOrders() {
  static const std::vector<SiblingOrder> kOrders = [] {
    std::vector<SiblingOrder> orders;
    for (const char* line : {
#include "core/model/optimizers/sibling_orders.inc"
         })
      orders.emplace_back(absl::StrSplit(line, ' '));
    return orders;
  }();
  return kOrders;
}

// By the known order that shares most of these words, and then naturally.
void SortSiblings(std::vector<std::string_view>& words) {
  static const SiblingOrder kOfLayer = {"", "weight", "bias"};
  const auto shared_with = [&](const SiblingOrder& order) {
    return std::ranges::count_if(
        order, [&](std::string_view word) { return std::ranges::binary_search(words, word); });
  };
  const SiblingOrder& order = shared_with(kOfLayer) == std::ssize(words)
                                  ? kOfLayer
                                  : *std::ranges::max_element(SiblingOrders(), {}, shared_with);
  std::ranges::sort(words, NaturalLess);
  std::ranges::stable_sort(words, {},
                           [&](std::string_view word) { return std::ranges::find(order, word); });
}

}  // namespace

std::vector<size_t> GuessCreationOrder(std::span<const std::string_view> names) {
  std::vector<size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::map<std::vector<std::string_view>, std::vector<std::string_view>> sorted_words;
  // Runs of names that share their first bytes, and how many.
  std::vector<std::pair<std::span<size_t>, size_t>> waiting = {{order, 0}};
  while (!waiting.empty()) {
    const auto [run, shared] = waiting.back();
    waiting.pop_back();
    std::map<std::string_view, std::vector<size_t>> below;
    for (const size_t name : run) {
      const std::string_view rest = names[name].substr(std::min(shared, names[name].size()));
      below[rest.substr(0, rest.find('.'))].push_back(name);
    }
    std::vector<std::string_view> words;
    words.reserve(below.size());
    for (const auto& [word, members] : below) words.push_back(word);
    const auto [known, is_new] = sorted_words.try_emplace(words, words);
    if (is_new) SortSiblings(known->second);
    size_t next = 0;
    for (const std::string_view word : known->second) {
      const std::span<size_t> part = run.subspan(next, below[word].size());
      std::ranges::copy(below[word], part.begin());
      next += part.size();
      if (part.size() > 1 && !word.empty()) waiting.emplace_back(part, shared + word.size() + 1);
    }
  }
  return order;
}

}  // namespace ckptscope
