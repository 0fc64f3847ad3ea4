#include "core/storage/remote/web_storage.h"

#include <cstring>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <pugixml.hpp>

#include "core/base/text.h"

namespace ckptscope {
namespace {

// One try may learn the region, and another renew the login.
constexpr int kMostLessons = 2;

// A weak ETag cannot go in If-Match, and does not promise equal bytes.
std::string VersionIn(const HttpAnswer& answer) {
  const std::string tag = answer.Header("etag");
  return tag.starts_with('"') ? tag : answer.Header("last-modified");
}

std::optional<std::chrono::seconds> WaitIn(const HttpAnswer& answer) {
  const std::string limit = answer.Header("ratelimit");
  const size_t mark = limit.find("t=");
  for (const std::string& text :
       {answer.Header("retry-after"), mark != std::string::npos && answer.status == 429
                                          ? limit.substr(mark + 2, limit.find(';', mark) - mark - 2)
                                          : ""}) {
    if (uint32_t seconds = 0; absl::SimpleAtoi(text, &seconds))
      return std::chrono::seconds(seconds);
  }
  return std::nullopt;
}

// The stores name the cause in a header or in XML. The rest of their text may repeat a key.
std::string ErrorCodeIn(const HttpAnswer& answer) {
  pugi::xml_document xml;
  xml.load_buffer(answer.body.data(), answer.body.size());
  const std::string code = xml.child("Error").child_value("Code");
  return code.empty() ? answer.Header("x-error-code") : code;
}

absl::Status StatusOf(const HttpAnswer& answer, const HttpLogin& login) {
  const std::string code = ErrorCodeIn(answer);
  const std::string text = fmt::format("the server answered {}{}{}", answer.status,
                                       code.empty() ? "" : " ", Printable(code.substr(0, 64)));
  if (answer.status == 401 || answer.status == 403)
    return absl::PermissionDeniedError(text + "; " + login.source);
  if (answer.status == 408 || answer.status == 429 || answer.status >= 500 ||
      code == "RequestTimeout")
    return absl::UnavailableError(text);
  const bool is_about_file = code.empty() || code == "NoSuchKey" || code == "EntryNotFound";
  return (answer.status == 404 || answer.status == 410) && is_about_file ? absl::NotFoundError(text)
                                                                         : absl::UnknownError(text);
}

}  // namespace

// Fills a buffer from answers to range requests, and refuses any that holds other bytes.
class WebStorage::Download {
 public:
  Download(const Entry& file, bool pins, int64_t offset, std::span<std::byte> out)
      : file_(file), version_(pins ? file.version : ""), offset_(offset), out_(out) {}

  size_t left() const { return out_.size(); }

  // Asks for what has not yet arrived.
  HttpRequest RequestTo(std::string url) {
    position_.reset();
    HttpRequest request{
        .url = std::move(url),
        .headers = {fmt::format("Range: bytes={}-{}", offset_, offset_ + std::ssize(out_) - 1)},
        .take = [this](const HttpAnswer& answer, std::string_view bytes) {
          return Take(answer, bytes);
        }};
    if (version_.starts_with('"')) request.headers.push_back("If-Match: " + version_);
    return request;
  }

 private:
  // Returns the position in the file at which the body starts.
  absl::StatusOr<int64_t> Check(const HttpAnswer& answer) const {
    constexpr int64_t kLargestWithoutRanges = 4 << 20;
    if (const std::string coding = answer.Header("content-encoding");
        !coding.empty() && coding != "identity")
      return absl::FailedPreconditionError(
          "the server keeps it compressed, so its parts cannot be read");
    if (!version_.empty() && VersionIn(answer) != version_) return HasChanged(file_.address);
    const std::string size = std::to_string(file_.size);
    if (answer.status != 206) {
      if (file_.size > kLargestWithoutRanges)
        return absl::FailedPreconditionError("the server does not give parts of files (no ranges)");
      if (answer.Header("content-length") != size) return HasChanged(file_.address);
      return 0;
    }
    const std::vector<std::string> words =
        absl::StrSplit(answer.Header("content-range"), absl::ByAnyChar(" -/"));
    int64_t first = 0;
    if (words.size() == 4 && words[3] != size && words[3] != "*") return HasChanged(file_.address);
    if (words.size() != 4 || !absl::SimpleAtoi(words[1], &first) || first != offset_)
      return absl::FailedPreconditionError("the server sent other bytes than were asked for");
    return first;
  }

  absl::Status Take(const HttpAnswer& answer, std::string_view bytes) {
    if (!position_) {
      CKPT_ASSIGN_OR_RETURN(position_, Check(answer));
    }
    const int64_t skipped = std::clamp<int64_t>(offset_ - *position_, 0, std::ssize(bytes));
    *position_ += std::ssize(bytes);
    if (*position_ > file_.size) return HasChanged(file_.address);
    const size_t size = std::min(bytes.size() - skipped, out_.size());
    std::memcpy(out_.data(), bytes.data() + skipped, size);
    out_ = out_.subspan(size);
    offset_ += static_cast<int64_t>(size);
    return absl::OkStatus();
  }

  const Entry& file_;
  std::string version_;
  int64_t offset_;
  std::span<std::byte> out_;
  std::optional<int64_t> position_;  // Of the body's next byte.
};

Attempt WebStorage::Try(const Address& address, RequestMaker make, int& lessons_left,
                        HttpAnswer& answer, const std::stop_token& stop) const {
  const auto send = [&]() -> absl::Status {
    CKPT_ASSIGN_OR_RETURN(HttpRequest request, make());
    CKPT_ASSIGN_OR_RETURN(request.login, LoginFor(address, stop));
    CKPT_ASSIGN_OR_RETURN(answer, Send(request, stop));
    return answer.is_success() ? absl::OkStatus() : StatusOf(answer, request.login);
  };
  answer = {};
  absl::Status status = send();
  for (; answer.status >= 300 && lessons_left > 0 && LearnFrom(address, answer); --lessons_left) {
    answer = {};
    status = send();
  }
  return {absl::IsAborted(status) ? status : WithContext(status, "cannot read " + address.text()),
          WaitIn(answer)};
}

absl::StatusOr<HttpAnswer> WebStorage::Ask(const Address& address, RequestMaker make,
                                           const std::stop_token& stop) const {
  HttpAnswer answer;
  int lessons_left = kMostLessons;
  CKPT_RETURN_IF_ERROR(
      WithRetries(stop, [&] { return Try(address, make, lessons_left, answer, stop); }));
  return answer;
}

absl::StatusOr<Entry> WebStorage::FileFrom(const Address& address, const HttpAnswer& answer) {
  Entry file{.address = address, .kind = Entry::Kind::kFile, .version = VersionIn(answer)};
  file.modified += std::chrono::seconds(SecondsOfDate(answer.Header("last-modified")));
  // The answer may be to a request for the first byte.
  const std::string range = answer.Header("content-range");
  const std::string size =
      range.empty() ? answer.Header("content-length") : range.substr(range.rfind('/') + 1);
  if (absl::SimpleAtoi(size, &file.size) && file.size >= 0) return file;
  return absl::FailedPreconditionError(fmt::format(
      "cannot read {}: the server does not tell its size, as when it keeps it compressed",
      address.text()));
}

RangeFetcher WebStorage::FetcherOf(const Entry& file) const {
  // A large file is often redirected to a signed URL, which serves until it is refused.
  struct Shortcut {
    std::mutex mutex;
    std::string url;
  };
  return [this, file, url = UrlOf(file), shortcut = std::make_shared<Shortcut>()](
             int64_t offset, std::span<std::byte> out, const std::stop_token& stop) {
    Download download(file, PinsByHeaders(), offset, out);
    int lessons_left = kMostLessons;
    return WithRetries(stop, [&]() -> Attempt {
      std::unique_lock lock(shortcut->mutex);
      const std::string known = shortcut->url;
      lock.unlock();
      const size_t left = download.left();
      HttpAnswer answer;
      Attempt attempt = Try(
          file.address, [&] { return download.RequestTo(known.empty() ? url : known); },
          lessons_left, answer, stop);
      lock.lock();
      shortcut->url = attempt.status.ok() && answer.url != url ? answer.url : "";
      if (!known.empty() && answer.status / 100 == 4 && answer.status != 429)
        return {absl::UnavailableError(attempt.status.message()), std::chrono::seconds(0)};
      if (answer.status == 412 || answer.status == 416 || absl::IsNotFound(attempt.status))
        return {HasChanged(file.address)};
      if (download.left() == 0) return {};
      if (attempt.status.ok())
        attempt.status = absl::UnavailableError(
            fmt::format("cannot read {}: the server sent too little", file.address.text()));
      attempt.made_progress = download.left() < left;
      return attempt;
    });
  };
}

}  // namespace ckptscope
