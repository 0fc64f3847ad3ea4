#pragma once

#include <compare>
#include <filesystem>
#include <string>
#include <string_view>

namespace ckptscope {

// The location of an input: a local path, or a URL. Outputs are always local, so they use
// std::filesystem::path. An address never holds a password or a query; see GivenByUser.
class Address {
 public:
  Address() = default;
  // NOLINTBEGIN(google-explicit-constructor): any path that a user types is an address.
  Address(const std::filesystem::path& path) : Address(path.native()) {}
  Address(const char* text) : Address(std::string(text)) {}
  Address(std::string text);
  // NOLINTEND(google-explicit-constructor)

  // The address as the user would type it. Only a web address is percent-encoded.
  const std::string& text() const { return text_; }
  // The same text, for code that keeps paths. It converts back to this address.
  std::filesystem::path path() const { return text_; }
  bool empty() const { return text_.empty(); }

  // Such as "s3"; empty for a local path.
  std::string_view scheme() const;
  bool is_remote() const { return root_size_ > 0; }
  bool is_web() const { return scheme() == "http" || scheme() == "https"; }
  // The server, bucket or repository, such as "s3://runs". Empty for a local path.
  std::string_view root() const { return std::string_view(text_).substr(0, root_size_); }
  // The root without its scheme.
  std::string_view authority() const { return root().substr(scheme().size() + 3); }
  // For a URL, what follows the root, without slashes at its ends.
  std::string_view below_root() const;

  // The last component, which is empty if the address ends in a slash.
  std::string name() const;
  // The empty address stands for the current folder. A root is its own parent.
  Address parent() const;
  Address operator/(std::string_view name) const;
  // A suffix never changes the server.
  Address WithSuffix(std::string_view suffix) const;
  Address Absolute() const;
  // The way from `folder` to here, which is empty if there is none.
  std::string RelativeTo(const Address& folder) const;

  auto operator<=>(const Address&) const = default;

 private:
  std::string text_;
  size_t root_size_ = 0;
};

// Escapes every byte but letters, digits, "-._~" and those in `kept`.
std::string PercentEncoded(std::string_view bytes, std::string_view kept = "");
std::string PercentDecoded(std::string_view text);

}  // namespace ckptscope
