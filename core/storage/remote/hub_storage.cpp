#include <mutex>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/process.h"
#include "core/storage/json_reader.h"
#include "core/storage/remote/credentials.h"
#include "core/storage/remote/storages.h"
#include "core/storage/remote/web_storage.h"

namespace ckptscope {
namespace {

std::string HubEndpoint() {
  const std::string chosen = EnvironmentVariable("HF_ENDPOINT");
  return chosen.empty() ? "https://huggingface.co"
                        : chosen.substr(0, chosen.find_last_not_of('/') + 1);
}

// Such as "org/name" or "datasets/org/name".
std::string RepositoryOf(const Address& address) {
  return PercentEncoded(address.authority().substr(0, address.authority().find('@')), "/");
}

std::string ApiOf(const Address& address) {
  const std::string repository = RepositoryOf(address);
  return fmt::format("{}/api/{}{}", HubEndpoint(),
                     std::ranges::count(repository, '/') < 2 ? "models/" : "", repository);
}

// The plain fields of a JSON object, or of each object in a list.
using HubRecords = std::vector<std::map<std::string, std::string>>;

absl::StatusOr<HubRecords> RecordsIn(const HttpAnswer& answer, const Address& address) {
  HubRecords records;
  size_t depth = 0;
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    if (path.empty() && std::holds_alternative<JsonArrayStart>(value)) depth = 1;
    if (path.size() == depth) records.emplace_back();
    if (path.size() == depth + 1) records.back()[path.back()] = TextOf(value);
    return absl::OkStatus();
  };
  if (ReadJson(*MemoryFile("", answer.body), {0, std::ssize(answer.body)}, visit).ok())
    return records;
  return absl::UnknownError(
      fmt::format("cannot read {}: the server's answer is not JSON", address.text()));
}

// From a header such as: <https://…>; rel="next"
std::string NextPageOf(const HttpAnswer& answer) {
  const std::string links = answer.Header("link");
  const size_t end = links.rfind('>', links.find(R"(rel="next")"));
  if (links.find(R"(rel="next")") == std::string::npos || end == std::string::npos) return "";
  const size_t start = links.rfind('<', end) + 1;
  return ResolvedLink(answer.url, links.substr(start, end - start));
}

// A job turns the revision into a commit once, and that is the version of every file.
class Hub final : public WebStorage {
  absl::StatusOr<Entry> AskEntry(const Address& address,
                                 const std::stop_token& stop) const override {
    if (address.below_root().empty()) return AskRoot(address, stop);
    CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> beside, ListFolder(address.parent()));
    const auto found = std::ranges::find(beside, address, &Entry::address);
    if (found == beside.end()) return IsNotThere(address);
    return *found;
  }

  absl::StatusOr<Entry> AskRoot(const Address& root, const std::stop_token& stop) const {
    const size_t mark = root.authority().find('@');
    const std::string revision =
        mark != std::string::npos ? PercentDecoded(root.authority().substr(mark + 1)) : "main";
    const std::string url = fmt::format("{}/revision/{}", ApiOf(root), PercentEncoded(revision));
    const absl::StatusOr<HttpAnswer> answer = Ask(root, [&] { return HttpRequest{url}; }, stop);
    // Nothing can be found without the repository, so its refusal is the job's failure.
    if (!answer.ok()) return absl::UnknownError(answer.status().message());
    CKPT_ASSIGN_OR_RETURN(HubRecords records, RecordsIn(*answer, root));
    if (records.empty() || records.front()["sha"].empty())
      return absl::UnknownError(
          fmt::format("cannot read {}: the server names no commit", root.text()));
    return Entry{.address = root, .kind = Entry::Kind::kFolder, .version = records.front()["sha"]};
  }

  absl::StatusOr<std::vector<Entry>> AskListing(const Address& folder,
                                                const std::stop_token& stop) const override {
    CKPT_ASSIGN_OR_RETURN(const Entry root, Stat(std::string(folder.root()), {}));
    std::vector<Entry> entries;
    std::string url = fmt::format("{}/tree/{}{}{}", ApiOf(folder), PercentEncoded(root.version),
                                  folder.below_root().empty() ? "" : "/",
                                  PercentEncoded(folder.below_root(), "/"));
    while (!url.empty()) {
      CKPT_ASSIGN_OR_RETURN(const HttpAnswer page,
                            Ask(folder, [&] { return HttpRequest{url}; }, stop));
      CKPT_ASSIGN_OR_RETURN(HubRecords records, RecordsIn(page, folder));
      for (auto& record : records) {
        const std::string name = record["path"].substr(record["path"].rfind('/') + 1);
        Entry entry{.address = folder / name,
                    .kind = record["type"] == "file" ? Entry::Kind::kFile : Entry::Kind::kFolder,
                    .version = root.version};
        if (IsNameOfChild(name) &&
            (absl::SimpleAtoi(record["size"], &entry.size) || record["type"] != "file"))
          entries.push_back(std::move(entry));
      }
      url = records.empty() ? "" : NextPageOf(page);
    }
    return entries;
  }

  absl::StatusOr<HttpLogin> LoginFor(const Address& /*address*/,
                                     const std::stop_token& /*stop*/) const override {
    HttpLogin login = HubLogin();
    login.server = ServerOf(HubEndpoint());
    return login;
  }

  std::string UrlOf(const Entry& file) const override {
    return fmt::format("{}/{}/resolve/{}/{}", HubEndpoint(), RepositoryOf(file.address),
                       PercentEncoded(file.version),
                       PercentEncoded(file.address.below_root(), "/"));
  }

  bool PinsByHeaders() const override { return false; }
};

}  // namespace

const Storage& HubStorage() {
  static const Hub kHub;
  return kHub;
}

}  // namespace ckptscope
