#include "core/model/plain_values.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {

std::string ShortTextOf(const PlainValue& value) {
  constexpr size_t kLongest = 200;
  if (!value.is_literal) return Quoted(value.text);
  return Printable(value.text.substr(0, kLongest)) + (value.text.size() > kLongest ? "…" : "");
}

std::vector<const PlainValue*> NotableValues(const Checkpoint& checkpoint) {
  std::vector<const PlainValue*> notable;
  for (const PlainValue& value : checkpoint.listing().values) {
    const auto has = [&](std::string_view part) {
      return value.key.find(part) != std::string::npos;
    };
    const bool is_of_parameter =
        (has("param_groups/") && (has("/params/") || has("/param_names/"))) ||
        (has("state/") && value.key.ends_with("/step"));
    if (!is_of_parameter && !has("rng")) notable.push_back(&value);
  }
  std::ranges::stable_sort(
      notable, {}, [](const PlainValue* value) { return std::ranges::count(value->key, '/'); });
  return notable;
}

std::vector<ChangedValue> ChangedValues(const Checkpoint& a, const Checkpoint& b) {
  absl::flat_hash_map<std::string_view, const PlainValue*> of_b;
  for (const PlainValue* value : NotableValues(b)) of_b[value->key] = value;
  std::vector<ChangedValue> changed;
  for (const PlainValue* value : NotableValues(a)) {
    const auto other = of_b.find(value->key);
    if (other != of_b.end() && *other->second != *value)
      changed.push_back({*value, *other->second});
  }
  return changed;
}

std::string DescribeChangedValues(std::span<const ChangedValue> values) {
  return ListNames(values.size(), [&](size_t i) {
    return fmt::format("{} {} → {}", Printable(values[i].a.key), ShortTextOf(values[i].a),
                       ShortTextOf(values[i].b));
  });
}

}  // namespace ckptscope
