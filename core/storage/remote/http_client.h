#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/base/status.h"

namespace ckptscope {

// What proves who asks. It goes only to the server that it is for, and never follows a redirect.
struct HttpLogin {
  std::string server;     // As ServerOf gives it.
  std::string user;       // "user:password", or "key:secret" for a signature.
  std::string signature;  // As in "aws:amz:us-east-1:s3".
  std::vector<std::string> headers;
  bool uses_netrc = false;
  std::string source;  // For a refusal: "the keys in AWS_ACCESS_KEY_ID were used".
};

struct HttpAnswer {
  int64_t status = 0;
  std::map<std::string, std::string> headers;  // By their names in lower case.
  std::string url;                             // After redirects.
  std::string body;                            // Unless the request took it.

  std::string Header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
  bool is_success() const { return status / 100 == 2; }
};

struct HttpRequest {
  std::string url;
  bool is_head = false;
  std::vector<std::string> headers;
  HttpLogin login;
  // Takes the body of a success as it arrives. An error hangs up.
  std::function<absl::Status(const HttpAnswer&, std::string_view)> take;
};

// Tries once, and follows redirects. An answer of any status is a result. A broken or stalled
// connection fails with kUnavailable. No error names the URL, which may be signed.
absl::StatusOr<HttpAnswer> Send(HttpRequest request, const std::stop_token& stop);

// The scheme, host and port.
std::string ServerOf(const std::string& url);
// The URL that a link on the page at `base` leads to. Empty if it is none.
std::string ResolvedLink(const std::string& base, const std::string& link);

// Since 1970; zero if the text is no date.
int64_t SecondsOfDate(const std::string& date);

}  // namespace ckptscope
