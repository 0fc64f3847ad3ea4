#include "core/storage/remote/http_client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include "core/base/per_process.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/storage/remote/retry.h"

namespace ckptscope {
namespace {

template <typename T, auto Free>
using CurlOwned = std::unique_ptr<T, decltype([](T* handle) { Free(handle); })>;

// A multi handle keeps its connections open, so each request borrows one.
class HttpConnections {
 public:
  using Handle = CurlOwned<CURLM, curl_multi_cleanup>;

  // OpenSSL must not tidy up at exit while a download thread still uses it.
  HttpConnections() {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
    curl_global_init(CURL_GLOBAL_DEFAULT);
  }

  Handle Borrow() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return Handle(curl_multi_init());
    Handle handle = std::move(idle_.back());
    idle_.pop_back();
    return handle;
  }
  void GiveBack(Handle handle) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(handle));
  }

 private:
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

class HttpTransfer {
 public:
  explicit HttpTransfer(const HttpRequest& request)
      : request_(request), answer_{.url = request.url} {
    constexpr int64_t kReceiveBuffer = 512 << 10;
    Set(CURLOPT_URL, request.url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_NOBODY, request.is_head ? 1L : 0L);
    Set(CURLOPT_USERAGENT, "ckptscope");
    Set(CURLOPT_BUFFERSIZE, kReceiveBuffer);
    Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    Set(CURLOPT_HEADERFUNCTION, &Call<&HttpTransfer::TakeHeader>);
    Set(CURLOPT_WRITEFUNCTION, &Call<&HttpTransfer::TakeBody>);
    Set(CURLOPT_HEADERDATA, this);
    Set(CURLOPT_WRITEDATA, this);
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
      if (const std::string file = EnvironmentVariable(name); !file.empty())
        Set(CURLOPT_CAINFO, file.c_str());
    }
    AddHeaders(request.headers);
    if (const HttpLogin& login = request.login; login.server == ServerOf(request.url)) {
      AddHeaders(login.headers);
      if (login.uses_netrc) Set(CURLOPT_NETRC, static_cast<int64_t>(CURL_NETRC_OPTIONAL));
      if (!login.user.empty()) Set(CURLOPT_USERPWD, login.user.c_str());
      if (!login.signature.empty()) Set(CURLOPT_AWS_SIGV4, login.signature.c_str());
    }
    Set(CURLOPT_HTTPHEADER, headers_.get());
  }

  absl::StatusOr<HttpAnswer> Run(CURLM* connections, const std::stop_token& stop) && {
    constexpr int kMillisecondsToNotice = 50;
    curl_multi_add_handle(connections, easy_.get());
    const auto limit = StallLimit();
    int running = 1;
    while (curl_multi_perform(connections, &running) == CURLM_OK && running > 0 &&
           !stop.stop_requested() && std::chrono::steady_clock::now() < last_byte_ + limit)
      curl_multi_poll(connections, nullptr, 0, kMillisecondsToNotice, nullptr);
    const CURLMsg* done = curl_multi_info_read(connections, &running);
    const CURLcode code = done != nullptr ? done->data.result : CURLE_OPERATION_TIMEDOUT;
    curl_multi_remove_handle(connections, easy_.get());
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
    CKPT_RETURN_IF_ERROR(refusal_);
    if (code == CURLE_OK) return std::move(answer_);
    const bool lasts = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_URL_MALFORMAT ||
                       code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_SSL_CACERT_BADFILE;
    return absl::Status(
        lasts ? absl::StatusCode::kFailedPrecondition : absl::StatusCode::kUnavailable,
        curl_easy_strerror(code));
  }

 private:
  template <absl::Status (HttpTransfer::*Take)(std::string_view)>
  static size_t Call(char* bytes, size_t /*one*/, size_t size, void* transfer) {
    auto& self = *static_cast<HttpTransfer*>(transfer);
    self.last_byte_ = std::chrono::steady_clock::now();
    CountDownload(static_cast<int64_t>(size));
    self.refusal_ = (self.*Take)({bytes, size});
    return self.refusal_.ok() ? size : 0;
  }

  void Set(CURLoption option, auto value) { curl_easy_setopt(easy_.get(), option, value); }

  void AddHeaders(const std::vector<std::string>& lines) {
    for (const std::string& line : lines)
      headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }

  absl::Status TakeHeader(std::string_view line) {
    constexpr size_t kMostHeaders = 1000;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &answer_.status);
    if (const size_t colon = line.find(':');
        colon != std::string_view::npos && answer_.headers.size() < kMostHeaders)
      answer_.headers[absl::AsciiStrToLower(std::string(line.substr(0, colon)))] =
          Trimmed(line.substr(colon + 1));
    return absl::OkStatus();
  }

  absl::Status TakeBody(std::string_view bytes) {
    constexpr size_t kLargestPage = 64 << 20;

    if (request_.take && answer_.is_success()) return request_.take(answer_, bytes);
    answer_.body += bytes;
    return answer_.body.size() <= kLargestPage
               ? absl::OkStatus()
               : absl::ResourceExhaustedError("the server's page is above 64 MiB");
  }

  const HttpRequest& request_;
  HttpAnswer answer_;
  absl::Status refusal_;
  std::chrono::steady_clock::time_point last_byte_ = std::chrono::steady_clock::now();
  CurlOwned<curl_slist, curl_slist_free_all> headers_;
  CurlOwned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
};

std::string PartOfUrl(std::initializer_list<std::string> steps, CURLUPart part) {
  const CurlOwned<CURLU, curl_url_cleanup> url(curl_url());
  for (const std::string& step : steps) {
    if (curl_url_set(url.get(), CURLUPART_URL, step.c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK)
      return "";
  }
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
  const CurlOwned<char, curl_free> owner(text);
  return text != nullptr ? text : "";
}

}  // namespace

// libcurl would pass some credentials on to another server, so we follow redirects ourselves.
absl::StatusOr<HttpAnswer> Send(HttpRequest request, const std::stop_token& stop) {
  constexpr int kMostRedirects = 5;
  auto& connections = PerProcess<HttpConnections>();
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    HttpConnections::Handle handle = connections.Borrow();
    absl::StatusOr<HttpAnswer> answer = HttpTransfer(request).Run(handle.get(), stop);
    connections.GiveBack(std::move(handle));
    if (!answer.ok() || answer->status / 100 != 3 || answer->Header("location").empty())
      return answer;
    const std::string next = ResolvedLink(request.url, answer->Header("location"));
    if (!next.starts_with("https://") &&
        (!next.starts_with("http://") || request.url.starts_with("https://")))
      return absl::FailedPreconditionError("the server redirects to an address that is less safe");
    request.url = next;
  }
  return absl::FailedPreconditionError("the server redirects more than five times");
}

std::string ServerOf(const std::string& url) {
  return fmt::format("{}://{}:{}", PartOfUrl({url}, CURLUPART_SCHEME),
                     PartOfUrl({url}, CURLUPART_HOST), PartOfUrl({url}, CURLUPART_PORT));
}

std::string ResolvedLink(const std::string& base, const std::string& link) {
  return PartOfUrl({base, link}, CURLUPART_URL);
}

int64_t SecondsOfDate(const std::string& date) {
  return std::clamp<int64_t>(curl_getdate(date.c_str(), nullptr), 0, UINT32_MAX);
}

}  // namespace ckptscope
