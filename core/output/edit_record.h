#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// How edited tensors relate to the original's files, so that a writer can keep all the rest.
struct EditRecord : FormatData {
  // For each key, the original's tensor whose place it takes. A new tensor has no entry.
  std::map<std::string, TensorId> places;
  std::set<TensorId> untied;  // The original's tensors that have left their tie.
  // These three go by the original's keys and names.
  std::set<std::string> removed;              // Values and whole scopes.
  std::map<std::string, std::string> values;  // The new text of a plain value.
  std::map<std::string, std::string> layers;  // The new name of a layer.

  // Each key of `tensors` takes the place of the same key in `original`.
  static EditRecord ByKeys(const Checkpoint& original, const Checkpoint& tensors);

  std::optional<TensorId> PlaceOf(const std::string& key) const;
  // Also true below a removed scope.
  bool IsRemoved(std::string_view key) const;
};

// Replaces each scope of `path` that `layers` renames. The last part stays.
std::string WithLayersRenamed(std::string_view path,
                              const std::map<std::string, std::string>& layers);

}  // namespace ckptscope
