#pragma once

#include "core/model/format.h"

namespace ckptscope {

// A GraphDef without variables, as .pb or .pbtxt. Its constants are its tensors.
const Format& FrozenGraphFormat();

bool IsFrozenGraph(const Address& file, const Work& work);

}  // namespace ckptscope
