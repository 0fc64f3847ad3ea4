#pragma once

#include "core/storage/storage.h"

namespace ckptscope {

const Storage& HttpStorage();
const Storage& S3Storage();
const Storage& GoogleStorage();
const Storage& HubStorage();
const Storage& SshStorage();
// Refuses every address, and names the schemes that work.
const Storage& UnknownStorage();

}  // namespace ckptscope
