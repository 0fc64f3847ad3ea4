#pragma once

#include <optional>

#include "core/base/status.h"
#include "core/base/work.h"
#include "core/model/location.h"

namespace ckptscope {

// `address` is a file, an index, a shard, a model's folder, or a folder of any of these.
absl::StatusOr<std::optional<Location>> FindSafetensors(const Address& address, const Work& work);

}  // namespace ckptscope
