#pragma once

#include <memory>

#include "core/model/description.h"
#include "core/model/save.h"

namespace ckptscope {

struct Inspection;

Description DescribeSafetensors(const Save& save, const Checkpoint& checkpoint,
                                const std::shared_ptr<const FormatData>& edited);

// Reports the configuration files that cannot be read.
void CheckModelConfig(Inspection& inspection);

}  // namespace ckptscope
