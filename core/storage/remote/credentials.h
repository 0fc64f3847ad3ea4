#pragma once

#include <stop_token>
#include <string>

#include "core/storage/remote/http_client.h"

namespace ckptscope {

// Each service's login, found as its own tools find it. Without one, requests are anonymous. The
// caller fills in the server, and for Amazon the signature.
absl::StatusOr<HttpLogin> AmazonLogin(const std::stop_token& stop);
absl::StatusOr<HttpLogin> GoogleLogin(const std::stop_token& stop);
HttpLogin HubLogin();

// A setting of the chosen AWS profile, such as "region". Empty if it has none.
std::string AmazonSetting(const std::string& name);

// Makes the programs that give logins run again. Returns false if none has run.
bool ForgetLoginsOfPrograms();

}  // namespace ckptscope
