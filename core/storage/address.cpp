#include "core/storage/address.h"

#include <algorithm>
#include <charconv>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace ckptscope {
namespace {

constexpr std::string_view kAfterScheme = "://";

// Zero for a local path.
size_t SchemeSizeOf(std::string_view text) {
  const size_t size = std::ranges::find_if_not(text, absl::ascii_isalnum) - text.begin();
  return size > 1 && text.substr(size).starts_with(kAfterScheme) ? size : 0;
}

// A repository of Hugging Face has two names, or three if it is no model.
size_t NamesInRoot(std::string_view url) {
  if (url.starts_with("hf://datasets/") || url.starts_with("hf://spaces/")) return 3;
  return url.starts_with("hf://") ? 2 : 1;
}

// Gives each web address one spelling.
std::string PlainWebAddress(std::string_view url, size_t authority) {
  const size_t path = std::min(url.find_first_of("/?#", authority), url.size());
  const size_t user_end = url.substr(0, path).rfind('@');
  const size_t host = user_end != std::string_view::npos ? user_end + 1 : authority;
  std::string plain = absl::AsciiStrToLower(
      fmt::format("{}{}", url.substr(0, authority), url.substr(host, path - host)));
  const std::string rest(url.substr(path, url.find_first_of("?#", path) - path));
  for (const std::string& name :
       std::vector<std::string>(absl::StrSplit(rest, '/', absl::SkipEmpty())))
    plain += '/' + PercentEncoded(PercentDecoded(name), "=,@");
  return rest.ends_with('/') ? plain + '/' : plain;
}

}  // namespace

Address::Address(std::string text) : text_(std::move(text)) {
  const size_t scheme_size = SchemeSizeOf(text_);
  if (scheme_size == 0) return;
  std::transform(text_.data(), &text_[scheme_size], text_.data(), absl::ascii_tolower);
  root_size_ = scheme_size + kAfterScheme.size();
  if (is_web()) {
    text_ = PlainWebAddress(text_, root_size_);
  } else if (const size_t end = text_.rfind('@', text_.find('/', root_size_)),
             start = text_.find(':', root_size_);
             end != std::string::npos && start < end) {
    text_.erase(start, end - start);  // No other storage takes a password from the address.
  }
  --root_size_;
  for (size_t names = NamesInRoot(text_); names > 0; --names)
    root_size_ = std::min(text_.find('/', root_size_ + 1), text_.size());
}

std::string_view Address::scheme() const { return root().substr(0, root().find(':')); }

std::string_view Address::below_root() const {
  std::string_view rest = std::string_view(text_).substr(std::min(root_size_ + 1, text_.size()));
  return rest.substr(0, rest.find_last_not_of('/') + 1);
}

std::string Address::name() const {
  const std::string last = text_.substr(text_.rfind('/') + 1);
  return is_web() ? PercentDecoded(last) : last;
}

Address Address::parent() const {
  return is_remote() ? Address(text_.substr(0, std::max(root_size_, text_.rfind('/'))))
                     : Address(path().parent_path());
}

Address Address::operator/(std::string_view name) const {
  if (!is_remote()) return path() / name;
  if (name == "." || name == "..") return name == "." ? *this : parent();
  return text_ + (text_.ends_with('/') ? "" : "/") +
         (is_web() ? PercentEncoded(name, "/") : std::string(name));
}

Address Address::WithSuffix(std::string_view suffix) const {
  return is_remote() && text_ == root() ? *this / suffix : Address(text_ + std::string(suffix));
}

Address Address::Absolute() const {
  std::error_code error;
  const std::filesystem::path whole = is_remote() ? path() : absolute(path(), error);
  return error ? *this : Address(whole);
}

std::string Address::RelativeTo(const Address& folder) const {
  const std::string way = path().lexically_relative(folder.path());
  return is_web() ? PercentDecoded(way) : way;
}

std::string PercentEncoded(std::string_view bytes, std::string_view kept) {
  std::string text;
  for (const char byte : bytes) {
    const bool is_plain = absl::ascii_isalnum(byte) ||
                          std::string_view("-._~").find(byte) != std::string_view::npos ||
                          kept.find(byte) != std::string_view::npos;
    text += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  }
  return text;
}

std::string PercentDecoded(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const char* digits = &text[at] + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    bytes += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return bytes;
}

}  // namespace ckptscope
