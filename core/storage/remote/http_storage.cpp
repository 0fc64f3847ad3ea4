#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include "core/storage/remote/consent.h"
#include "core/storage/remote/storages.h"
#include "core/storage/remote/web_storage.h"

namespace ckptscope {
namespace {

bool IsWebPage(const HttpAnswer& answer) {
  return absl::StartsWithIgnoreCase(answer.Header("content-type"), "text/html");
}

// Behind a single sign-on, every address leads to the page for logging in.
absl::Status CheckNotSentAway(const Address& asked, const HttpAnswer& answer) {
  const Address place = answer.url;
  if (!IsWebPage(answer) || (place.name().empty() ? place.parent() : place).name() == asked.name())
    return absl::OkStatus();
  return absl::PermissionDeniedError(
      fmt::format("cannot read {}: the server redirects to the page {}, which may ask for a login",
                  asked.text(), place.text()));
}

// Servers write their folder pages too loosely for an XML parser.
std::vector<std::string> LinksIn(const std::string& page) {
  constexpr std::string_view kMark = "href=";
  const std::string lower = absl::AsciiStrToLower(page);
  std::vector<std::string> links;
  for (size_t at = lower.find(kMark); at != std::string::npos; at = lower.find(kMark, at)) {
    at += kMark.size();
    if (page[at] != '"' && page[at] != '\'') continue;
    const size_t end = page.find(page[at], at + 1);
    if (end == std::string::npos) break;
    links.push_back(
        absl::StrReplaceAll(page.substr(at + 1, end - at - 1),
                            {{"&amp;", "&"}, {"&#39;", "'"}, {"&#x27;", "'"}, {"&#43;", "+"}}));
    at = end;
  }
  return links;
}

class Http final : public WebStorage {
  absl::StatusOr<Entry> AskEntry(const Address& address,
                                 const std::stop_token& stop) const override {
    // A signature covers the method, so a signed URL is asked for its first byte instead.
    const std::string url = UrlTypedFor(address);
    HttpRequest request{.url = url, .is_head = url == address.text()};
    if (!request.is_head) request.headers = {"Range: bytes=0-0"};
    CKPT_ASSIGN_OR_RETURN(const HttpAnswer answer, Ask(address, [&] { return request; }, stop));
    CKPT_RETURN_IF_ERROR(CheckNotSentAway(address, answer));
    const bool is_folder = answer.url.ends_with('/') || address.below_root().empty() ||
                           (IsWebPage(answer) && address.name().find('.') == std::string::npos);
    return is_folder ? Entry{.address = address, .kind = Entry::Kind::kFolder}
                     : FileFrom(address, answer);
  }

  absl::StatusOr<std::vector<Entry>> AskListing(const Address& folder,
                                                const std::stop_token& stop) const override {
    CKPT_ASSIGN_OR_RETURN(
        const HttpAnswer page,
        Ask(folder, [&] { return HttpRequest{.url = folder.text() + '/'}; }, stop));
    CKPT_RETURN_IF_ERROR(CheckNotSentAway(folder, page));
    const Address base = Address(page.url).parent();
    std::map<Address, Entry> entries;
    for (const std::string& link :
         IsWebPage(page) ? LinksIn(page.body) : std::vector<std::string>()) {
      const Address target = ResolvedLink(page.url, link);
      const Address child = target.name().empty() ? target.parent() : target;
      if (child == base || child.parent() != base || !IsNameOfChild(child.name())) continue;
      entries[child] = {.address = folder / child.name(),
                        .kind = child == target ? Entry::Kind::kFile : Entry::Kind::kFolder};
    }
    // A site's own front page says nothing about its files.
    if (entries.empty())
      return absl::NotFoundError(folder.text() + " has no page that lists its files");
    std::vector<Entry> listed;
    listed.reserve(entries.size());
    for (auto& [address, entry] : entries) listed.push_back(std::move(entry));
    return listed;
  }

  absl::StatusOr<HttpLogin> LoginFor(const Address& address,
                                     const std::stop_token& /*stop*/) const override {
    const std::string typed = LoginTypedFor(address);
    return HttpLogin{.server = ServerOf(address.text()),
                     .user = typed,
                     .uses_netrc = typed.empty(),
                     .source = typed.empty() ? "a login can go in the URL or in ~/.netrc"
                                             : "the login in the URL was used"};
  }

  std::string UrlOf(const Entry& file) const override { return UrlTypedFor(file.address); }
};

}  // namespace

const Storage& HttpStorage() {
  static const Http kHttp;
  return kHttp;
}

}  // namespace ckptscope
