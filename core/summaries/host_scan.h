#pragma once

#include <map>

#include "core/base/work.h"
#include "core/model/save.h"
#include "summary.pb.h"

namespace ckptscope {

// Has the `ckpt` of an SSH host scan some saves of one run, so that only their summaries travel.
// Returns those that it got, as if they had been made from here, which is none if the host has no
// `ckpt`.
std::map<Address, stored::Summary> ScanOnHost(std::span<const Save> saves, const Work& work);

}  // namespace ckptscope
