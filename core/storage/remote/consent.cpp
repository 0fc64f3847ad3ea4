#include "core/storage/remote/consent.h"

#include <map>
#include <mutex>
#include <set>

#include "core/storage/storage.h"

namespace ckptscope {
namespace {

struct Consents {
  std::mutex mutex;
  std::set<std::string, std::less<>> roots;
  std::map<std::string, std::string, std::less<>> logins;  // By root.
  std::map<Address, std::string> signed_urls;
};

Consents& TheConsents() {
  static Consents consents;
  return consents;
}

}  // namespace

Address GivenByUser(const std::string& typed) {
  Address address = typed;
  if (!address.is_remote()) return address;
  Consents& consents = TheConsents();
  const std::scoped_lock lock(consents.mutex);
  consents.roots.emplace(address.root());
  if (!address.is_web()) return address;
  const size_t authority = address.scheme().size() + 3;
  const size_t path = std::min(typed.find_first_of("/?#", authority), typed.size());
  if (const size_t end = typed.rfind('@', path - 1); end != std::string::npos)
    consents.logins[std::string(address.root())] =
        PercentDecoded(typed.substr(authority, end - authority));
  if (const std::string rest = typed.substr(path, typed.find('#', path) - path);
      rest.find('?') != std::string::npos)
    consents.signed_urls[address] = std::string(address.root()) + rest;
  return address;
}

bool MayConnectTo(const Address& address) {
  const std::scoped_lock lock(TheConsents().mutex);
  return !address.is_remote() || TheConsents().roots.contains(address.root());
}

std::string LoginTypedFor(const Address& address) {
  const std::scoped_lock lock(TheConsents().mutex);
  const auto found = TheConsents().logins.find(address.root());
  return found != TheConsents().logins.end() ? found->second : "";
}

std::string UrlTypedFor(const Address& address) {
  const std::scoped_lock lock(TheConsents().mutex);
  const auto found = TheConsents().signed_urls.find(address);
  return found != TheConsents().signed_urls.end() ? found->second : address.text();
}

}  // namespace ckptscope
