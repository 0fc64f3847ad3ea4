#pragma once

#include <map>
#include <set>
#include <string>

#include <absl/status/statusor.h>

#include "core/formats/keras/contents.h"

namespace ckptscope {

// The places in which a Keras file names its layers.

using LayerRenames = std::map<std::string, std::string>;

std::set<std::string> LayerNamesOf(const KerasContents& contents);

// The key of a weight in the legacy layout, or a group's path with a slash at its end.
std::string LegacyPathAfter(const std::string& path, const LayerRenames& layers);

// For a model's configuration, or a legacy file's training configuration. `model` is the former.
absl::StatusOr<std::string> ConfigAfter(const std::string& json, const std::string& model,
                                        const LayerRenames& layers);

absl::StatusOr<std::string> ModelConfigOf(const KerasContents& contents);

}  // namespace ckptscope
