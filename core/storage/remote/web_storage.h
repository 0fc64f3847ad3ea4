#pragma once

#include "core/storage/remote/http_client.h"
#include "core/storage/remote/remote_storage.h"
#include "core/storage/remote/retry.h"

namespace ckptscope {

// The storages that speak HTTP. They differ in how they make a URL, log in and list a folder.
class WebStorage : public RemoteStorage {
 protected:
  // Makes the request for one try. It may be called again after the login has been renewed.
  using RequestMaker = absl::FunctionRef<absl::StatusOr<HttpRequest>()>;

  // Sends a request about `address` with its login, and outlasts passing faults. Only a success is
  // a result, and every error names the address.
  absl::StatusOr<HttpAnswer> Ask(const Address& address, RequestMaker make,
                                 const std::stop_token& stop) const;
  // The size and version that a HEAD request has given.
  static absl::StatusOr<Entry> FileFrom(const Address& address, const HttpAnswer& answer);

  virtual absl::StatusOr<HttpLogin> LoginFor(const Address& address,
                                             const std::stop_token& stop) const = 0;
  virtual std::string UrlOf(const Entry& file) const = 0;
  // Returns true if the refusal has taught it something that makes another try worthwhile.
  virtual bool LearnFrom(const Address& /*address*/, const HttpAnswer& /*refusal*/) const {
    return false;
  }
  // False if the URL names one version, so that no ETag is needed to pin it.
  virtual bool PinsByHeaders() const { return true; }

 private:
  class Download;

  RangeFetcher FetcherOf(const Entry& file) const final;
  Attempt Try(const Address& address, RequestMaker make, int& lessons_left, HttpAnswer& answer,
              const std::stop_token& stop) const;
};

}  // namespace ckptscope
