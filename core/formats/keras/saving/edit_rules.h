#pragma once

#include "core/edit/steps/edit_rules.h"

namespace ckptscope {

std::unique_ptr<EditRules> KerasEditRules(const Model& model);

}  // namespace ckptscope
