#include <mutex>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <pugixml.hpp>

#include "core/base/checksum.h"
#include "core/base/process.h"
#include "core/storage/remote/credentials.h"
#include "core/storage/remote/storages.h"
#include "core/storage/remote/web_storage.h"

namespace ckptscope {
namespace {

// S3's protocol, which Google Cloud Storage speaks too. libcurl signs a URL as it is written, so
// each is in Amazon's canonical form: all is escaped, and the query is sorted.
class BucketStorage : public WebStorage {
  virtual std::string UrlOfBucket(const Address& address) const = 0;

  std::string UrlOf(const Entry& file) const final {
    return fmt::format("{}/{}", UrlOfBucket(file.address),
                       PercentEncoded(file.address.below_root(), "/"));
  }

  // The answer to HEAD has no body that would name a fault, so a folder is tried next.
  absl::StatusOr<Entry> AskEntry(const Address& address, const std::stop_token& stop) const final {
    absl::StatusOr<HttpAnswer> head = IsNotThere(address);
    if (!address.below_root().empty())
      head =
          Ask(address, [&] { return HttpRequest{.url = UrlOf({address}), .is_head = true}; }, stop);
    if (head.ok()) return FileFrom(address, *head);
    if (absl::IsUnavailable(head.status())) return head.status();
    const absl::Status listed = ListFolder(address).status();
    CKPT_RETURN_IF_ERROR(absl::IsNotFound(listed) ? head.status() : listed);
    return Entry{.address = address, .kind = Entry::Kind::kFolder};
  }

  absl::StatusOr<std::vector<Entry>> AskListing(const Address& folder,
                                                const std::stop_token& stop) const final {
    const std::string prefix =
        folder.below_root().empty() ? "" : std::string(folder.below_root()) + '/';
    std::vector<Entry> entries;
    bool exists = prefix.empty();
    std::string token;
    do {
      const auto make = [&] {
        return HttpRequest{
            .url = fmt::format(
                "{}/?{}delimiter=%2F&encoding-type=url&list-type=2&prefix={}", UrlOfBucket(folder),
                token.empty() ? "" : "continuation-token=" + PercentEncoded(token) + '&',
                PercentEncoded(prefix))};
      };
      CKPT_ASSIGN_OR_RETURN(const HttpAnswer page, Ask(folder, make, stop));
      pugi::xml_document xml;
      const bool is_xml = static_cast<bool>(xml.load_buffer(page.body.data(), page.body.size()));
      const pugi::xml_node result = xml.child("ListBucketResult");
      const std::string last = std::exchange(token, result.child_value("NextContinuationToken"));
      if (!is_xml || result.empty() ||
          (result.child("IsTruncated").text().as_bool() && (token.empty() || token == last)))
        return absl::UnknownError(
            fmt::format("cannot read {}: the server's listing is not a bucket's", folder.text()));
      exists = AddEntries(result, folder, prefix, entries) || exists;
    } while (!token.empty());
    if (!exists) return IsNotThere(folder);
    return entries;
  }

  // Returns whether the page has any key, if only one that marks the folder itself.
  static bool AddEntries(const pugi::xml_node& page, const Address& folder,
                         const std::string& prefix, std::vector<Entry>& entries) {
    const bool is_encoded = !page.child("EncodingType").empty();
    bool has_key = false;
    for (const pugi::xml_node& node : page.children()) {
      const bool is_file = std::string_view(node.name()) == "Contents";
      std::string key = node.child_value(is_file ? "Key" : "Prefix");
      if (is_encoded) key = PercentDecoded(absl::StrReplaceAll(key, {{"+", " "}}));
      if (key.empty() || !key.starts_with(prefix)) continue;
      has_key = true;
      const std::string name =
          key.substr(prefix.size(), key.size() - prefix.size() - (is_file ? 0 : 1));
      if (IsNameOfChild(name))
        entries.push_back({.address = folder / name,
                           .kind = is_file ? Entry::Kind::kFile : Entry::Kind::kFolder,
                           .size = std::max<int64_t>(0, node.child("Size").text().as_llong()),
                           .version = node.child_value("ETag")});
    }
    return has_key;
  }
};

std::string WithoutEndSlashes(const std::string& url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

bool IsRefusedLogin(const HttpAnswer& answer) {
  return answer.status == 401 || answer.status == 403 ||
         answer.body.find("ExpiredToken") != std::string::npos;
}

class S3 final : public BucketStorage {
  std::string RegionOf(const Address& address) const {
    const std::scoped_lock lock(mutex_);
    if (const auto known = regions_.find(address.root()); known != regions_.end())
      return known->second;
    for (std::string region :
         {EnvironmentVariable("AWS_REGION"), EnvironmentVariable("AWS_DEFAULT_REGION")}) {
      if (!region.empty()) return region;
    }
    const std::string region = AmazonSetting("region");
    return region.empty() ? "us-east-1" : region;
  }

  std::string UrlOfBucket(const Address& address) const override {
    const std::string bucket = PercentEncoded(address.authority());
    for (const std::string& endpoint :
         {EnvironmentVariable("AWS_ENDPOINT_URL_S3"), EnvironmentVariable("AWS_ENDPOINT_URL"),
          AmazonSetting("endpoint_url")}) {
      if (!endpoint.empty()) return fmt::format("{}/{}", WithoutEndSlashes(endpoint), bucket);
    }
    // Amazon's certificate does not cover a name with dots.
    const std::string host = fmt::format("s3.{}.amazonaws.com", RegionOf(address));
    return bucket.find('.') == std::string::npos ? fmt::format("https://{}.{}", bucket, host)
                                                 : fmt::format("https://{}/{}", host, bucket);
  }

  absl::StatusOr<HttpLogin> LoginFor(const Address& address,
                                     const std::stop_token& stop) const override {
    CKPT_ASSIGN_OR_RETURN(HttpLogin login, AmazonLogin(stop));
    login.server = ServerOf(UrlOfBucket(address));
    if (login.user.empty()) return login;
    login.signature = fmt::format("aws:amz:{}:s3", RegionOf(address));
    login.headers.push_back("x-amz-content-sha256: " + Sha256(""));
    return login;
  }

  bool LearnFrom(const Address& address, const HttpAnswer& refusal) const override {
    const std::string region = refusal.Header("x-amz-bucket-region");
    const bool is_misdirected = refusal.status == 301 || region != RegionOf(address);
    // It becomes part of a host's name.
    if (region.empty() || !is_misdirected ||
        region.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
      return IsRefusedLogin(refusal) && ForgetLoginsOfPrograms();
    const std::scoped_lock lock(mutex_);
    regions_[std::string(address.root())] = region;
    return true;
  }

  mutable std::mutex mutex_;
  mutable std::map<std::string, std::string, std::less<>>
      regions_;  // By bucket, as S3 has told us.
};

class Google final : public BucketStorage {
  static std::string Emulator() {
    return WithoutEndSlashes(EnvironmentVariable("STORAGE_EMULATOR_HOST"));
  }

  std::string UrlOfBucket(const Address& address) const override {
    return fmt::format("{}/{}", Emulator().empty() ? "https://storage.googleapis.com" : Emulator(),
                       PercentEncoded(address.authority()));
  }

  absl::StatusOr<HttpLogin> LoginFor(const Address& address,
                                     const std::stop_token& stop) const override {
    if (!Emulator().empty())
      return HttpLogin{.source = "STORAGE_EMULATOR_HOST gets no credentials"};
    CKPT_ASSIGN_OR_RETURN(HttpLogin login, GoogleLogin(stop));
    login.server = ServerOf(UrlOfBucket(address));
    return login;
  }

  bool LearnFrom(const Address& /*address*/, const HttpAnswer& refusal) const override {
    return IsRefusedLogin(refusal) && ForgetLoginsOfPrograms();
  }
};

}  // namespace

const Storage& S3Storage() {
  static const S3 kS3;
  return kS3;
}

const Storage& GoogleStorage() {
  static const Google kGoogle;
  return kGoogle;
}

}  // namespace ckptscope
