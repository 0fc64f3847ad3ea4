#pragma once

#include "core/storage/storage.h"

namespace ckptscope {

// The disks of this machine, and whatever is mounted on it.
const Storage& LocalStorage();

}  // namespace ckptscope
