#include "core/model/optimizers/parameter_order.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include "core/base/patterns/pattern.h"
#include "core/model/optimizers/creation_order.h"

namespace ckptscope {
namespace {

bool LooksLikeParameter(const TensorInfo& tensor) {
  static const Pattern kBufferOrCopy = *Pattern::Regex(
      R"((^|[./])(running_mean|running_var|inv_freq|masked_bias|(attn|attention)\.bias|\w*mask|pe|weight_u|_u|_v)$)"
      R"(|(?i)(^|[./_])(ema|swa|avg|averaged?|shadow|targ|target|best|teacher|old)([./_]|$))");
  return KindOf(tensor.dtype) == DTypeKind::kFloat &&
         !kBufferOrCopy.Search(tensor.key).value_or(true);
}

// The words of a path that tell one network from another, such as "g" in "optimizer_g".
std::vector<std::string> TellingWords(std::string_view path) {
  std::vector<std::string> words;
  const std::string lower = absl::AsciiStrToLower(std::string(path));
  for (size_t start = 0, end = 0; start < lower.size(); start = std::max(end, start + 1)) {
    const auto is_alike =
        absl::ascii_isdigit(lower[start]) ? absl::ascii_isdigit : absl::ascii_isalpha;
    for (end = start; end < lower.size() && is_alike(lower[end]);) ++end;
    std::string word = lower.substr(start, end - start);
    if (word.starts_with("optim") || word == "opt") continue;
    for (const std::string_view plain : {"state", "dict", "model", "net"}) {
      if (const size_t at = word.find(plain); at != std::string::npos) word.erase(at, plain.size());
    }
    words.push_back(std::move(word));
  }
  return words;
}

int64_t LikenessOf(std::string_view a, std::string_view b) {
  int64_t shared = 0;
  for (const std::string& left : TellingWords(a)) {
    for (const std::string& right : TellingWords(b))
      shared += std::ranges::mismatch(left, right).in1 - left.begin();
  }
  return shared;
}

void RemoveFrom(std::vector<TensorId>& pool, std::span<const TensorId> taken) {
  const absl::flat_hash_set<TensorId> gone(taken.begin(), taken.end());
  std::erase_if(pool, [&](TensorId tensor) { return gone.contains(tensor); });
}

}  // namespace

ParameterFinder::ParameterFinder(const Checkpoint& checkpoint, const std::vector<bool>& is_state)
    : checkpoint_(checkpoint) {
  const std::vector<ObjectFacts>& objects = checkpoint.listing().objects;
  Pool candidates;
  std::vector<std::string_view> keys;
  for (size_t i = 0; i < is_state.size(); ++i) {
    if (is_state[i] || !LooksLikeParameter(checkpoint.tensors()[i])) continue;
    candidates.push_back(TensorAt(i));
    keys.push_back(checkpoint.tensors()[i].key);
  }
  const auto order_of = [&](TensorId tensor) { return objects[IndexOf(tensor)].order; };
  if (std::ranges::count(candidates, -1, order_of) > 0) {
    const Pool by_key = candidates;
    std::ranges::transform(GuessCreationOrder(keys), candidates.begin(),
                           [&](size_t i) { return by_key[i]; });
  } else {
    std::ranges::sort(candidates, {}, order_of);
  }
  std::map<std::string_view, size_t> pool_of;
  std::set<std::pair<size_t, TensorId>> seen;
  for (const TensorId tensor : candidates) {
    const std::string_view key = checkpoint.tensor(tensor).key;
    const std::string_view home = key.substr(0, key.rfind('/') + 1);
    const auto [entry, is_new] = pool_of.try_emplace(home, pools_.size());
    if (is_new) pools_.emplace_back(home, Pool());
    if (seen.emplace(entry->second, objects[IndexOf(tensor)].tied_to.value_or(tensor)).second)
      pools_[entry->second].second.push_back(tensor);
  }
}

std::vector<TensorId> ParameterFinder::Take(std::string_view optimizer,
                                            std::span<const GroupShapes> groups) {
  size_t positions = 0;
  for (const GroupShapes& group : groups) positions += group.size();
  std::vector<std::tuple<int64_t, size_t, int64_t>> ranked;
  Pool all;
  for (int64_t i = 0; i < std::ssize(pools_); ++i) {
    const auto& [home, pool] = pools_[i];
    if (pool.size() >= positions)
      ranked.emplace_back(-LikenessOf(optimizer, home), pool.size(), -i);
    all.insert(all.end(), pool.begin(), pool.end());
  }
  std::ranges::sort(ranked);
  Pool found;
  for (size_t i = 0; i <= ranked.size() && found.empty(); ++i)
    found = Align(groups, i < ranked.size() ? pools_[-std::get<2>(ranked[i])].second : all);
  for (auto& [home, pool] : pools_) RemoveFrom(pool, found);
  return found;
}

// The last unbroken run with the group's shapes, or else each parameter as late as it can be.
ParameterFinder::Pool ParameterFinder::LatestFit(const GroupShapes& group, const Pool& pool) const {
  const auto fits = [&](TensorId tensor, const std::optional<Shape>& wanted) {
    return !wanted || *wanted == checkpoint_.tensor(tensor).shape;
  };
  if (const auto run = std::ranges::find_end(pool, group, fits); !run.empty())
    return {run.begin(), run.end()};
  Pool found;
  auto next = pool.rbegin();
  for (const auto& wanted : std::views::reverse(group)) {
    next = std::find_if(next, pool.rend(), [&](TensorId tensor) { return fits(tensor, wanted); });
    if (next == pool.rend()) return {};
    found.push_back(*next++);
  }
  return {found.rbegin(), found.rend()};
}

// Trainers group parameters by whether they get weight decay, which goes by these classes.
ParameterFinder::Pool ParameterFinder::WholeClassFit(const GroupShapes& group,
                                                     const Pool& pool) const {
  constexpr size_t kClasses = 6;
  for (size_t number = 0; number < kClasses; ++number) {
    Pool members;
    std::ranges::copy_if(pool, std::back_inserter(members), [&](TensorId tensor) {
      const bool is_bias = checkpoint_.tensor(tensor).key.ends_with("bias");
      const bool is_vector = checkpoint_.tensor(tensor).shape.size() < 2;
      return std::array{true,
                        is_bias,
                        !is_bias,
                        !is_bias && !is_vector,
                        is_bias || is_vector,
                        !is_bias && is_vector}
          .at(number);
    });
    if (members.size() == group.size() && !LatestFit(group, members).empty()) return members;
  }
  return {};
}

ParameterFinder::Pool ParameterFinder::Align(std::span<const GroupShapes> groups, Pool pool) const {
  std::vector<Pool> found(groups.size());
  const auto fit_the_rest = [&](bool by_class) {
    bool has_helped = false;
    for (size_t i = groups.size(); i-- > 0;) {
      if (found[i].size() == groups[i].size()) continue;
      found[i] = by_class ? WholeClassFit(groups[i], pool) : LatestFit(groups[i], pool);
      RemoveFrom(pool, found[i]);
      has_helped = has_helped || !found[i].empty();
    }
    return has_helped;
  };
  while (fit_the_rest(true)) {
  }
  fit_the_rest(false);
  Pool all;
  for (size_t i = 0; i < groups.size(); ++i) {
    if (found[i].size() != groups[i].size()) return {};
    all.insert(all.end(), found[i].begin(), found[i].end());
  }
  return all;
}

}  // namespace ckptscope
