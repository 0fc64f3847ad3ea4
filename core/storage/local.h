#pragma once

#include "core/storage/storage.h"

namespace ckptscope {

// This machine's file system, including anything mounted on it.
const Storage& LocalStorage();

}  // namespace ckptscope
