#include "core/output/edit_record.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace ckptscope {

EditRecord EditRecord::ByKeys(const Checkpoint& original, const Checkpoint& tensors) {
  EditRecord record;
  for (const TensorInfo& info : tensors.tensors()) {
    if (const std::optional<TensorId> place = original.Find(info.key))
      record.places.emplace_hint(record.places.end(), info.key, *place);
  }
  return record;
}

std::optional<TensorId> EditRecord::PlaceOf(const std::string& key) const {
  const auto place = places.find(key);
  return place != places.end() ? std::optional(place->second) : std::nullopt;
}

bool EditRecord::IsRemoved(std::string_view key) const {
  for (size_t end = key.size(); !removed.empty() && end != std::string_view::npos && end > 0;
       end = key.rfind('/', end - 1)) {
    if (removed.contains(std::string(key.substr(0, end)))) return true;
  }
  return false;
}

std::string WithLayersRenamed(std::string_view path,
                              const std::map<std::string, std::string>& layers) {
  std::vector<std::string> parts = absl::StrSplit(std::string(path), '/');
  for (std::string& part : std::span(parts).first(parts.size() - 1)) {
    if (layers.contains(part)) part = layers.at(part);
  }
  return absl::StrJoin(parts, "/");
}

}  // namespace ckptscope
