#include "core/analysis/health/matrices.h"

#include <algorithm>
#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "core/base/checksum.h"

namespace ckptscope {

bool IsMatrix(const Model& model, VariableId variable) {
  constexpr int64_t kFewestValues = 64;
  const TensorInfo& info = model.stored().tensor(model.variable(variable).tensors.front());
  return model.meaning(variable).role == Role::kWeight &&
         model.variable(variable).table == nullptr && KindOf(info.dtype) == DTypeKind::kFloat &&
         ElementCount(info.shape) >= kFewestValues &&
         std::ranges::count_if(info.shape, [](int64_t size) { return size > 1; }) >= 2 &&
         !IsBiasOrScale(model.NameOf(variable));
}

bool IsBiasOrScale(std::string_view name) {
  const std::string_view part = LastPart(name);
  return part.find("bias") != std::string_view::npos || IsAnyOf(part, {"beta", "gamma", "scale"});
}

bool IsEmbeddingName(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower('/' + std::string(name) + '/');
  return absl::StrContains(lower, "emb") || absl::StrContains(lower, "/wte/") ||
         absl::StrContains(lower, "/wpe/");
}

bool IsAdapterName(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  // At the start of a word, unlike in "exploration".
  for (size_t at = lower.find("lora"); at != std::string::npos; at = lower.find("lora", at + 1)) {
    if (at == 0 || !absl::ascii_isalpha(lower[at - 1])) return true;
  }
  return absl::StrContains(lower, "adapter");
}

Family FamilyOf(std::string_view name, const Shape& shape) {
  if (IsEmbeddingName(name)) return Family::kNone;
  std::string letters;
  for (size_t at = 0; at < name.size(); ++at) {
    const bool is_before_digit = at + 1 < name.size() && absl::ascii_isdigit(name[at + 1]);
    if (!absl::ascii_isdigit(name[at]) && (name[at] != '_' || !is_before_digit))
      letters += name[at];
  }
  return Family{StableHash(letters + FormatShape(shape)) | 1};
}

std::vector<std::optional<double>> FamilyMedians(std::span<const FamilyValue> entries,
                                                 size_t fewest) {
  absl::flat_hash_map<Family, std::vector<double>> members;
  for (const auto& [family, value] : entries) {
    if (family != Family::kNone) members[family].push_back(value);
  }
  absl::flat_hash_map<Family, std::optional<double>> by_family;
  for (auto& [family, values] : members) {
    if (values.size() >= fewest) by_family[family] = MedianOf(values);
  }
  std::vector<std::optional<double>> medians;
  medians.reserve(entries.size());
  for (const FamilyValue& entry : entries) medians.push_back(by_family[entry.family]);
  return medians;
}

double MedianOf(std::span<double> values) {
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  if (values.size() % 2 == 1) return *middle;
  return (*std::max_element(values.begin(), middle) / 2) + (*middle / 2);
}

}  // namespace ckptscope
