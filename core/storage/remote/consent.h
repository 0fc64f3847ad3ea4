#pragma once

#include <string>

#include "core/storage/address.h"

namespace ckptscope {

// What the user typed with a web address, and an Address leaves out.

// "user:password", or empty.
std::string LoginTypedFor(const Address& address);
// The URL to ask for. A signed one keeps its query and its exact spelling.
std::string UrlTypedFor(const Address& address);

}  // namespace ckptscope
