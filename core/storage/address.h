#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ckptscope {

// The location of an input. Outputs are always local, so they use std::filesystem::path.
class Address {
 public:
  Address() = default;
  // NOLINTBEGIN(google-explicit-constructor): any path that a user types is an address.
  Address(std::filesystem::path path) : path_(std::move(path)) {}
  Address(const std::string& text) : path_(text) {}
  Address(const char* text) : path_(text) {}
  // NOLINTEND(google-explicit-constructor)

  // The address as the user would type it.
  const std::string& text() const { return path_.native(); }
  const std::filesystem::path& path() const { return path_; }
  bool empty() const { return path_.empty(); }

  // The last component, which is empty if the address ends in a slash.
  std::string name() const { return path_.filename(); }
  // The empty address stands for the current folder.
  Address parent() const { return path_.parent_path(); }
  Address operator/(std::string_view name) const { return path_ / name; }
  Address WithSuffix(std::string_view suffix) const { return text() + std::string(suffix); }

  auto operator<=>(const Address&) const = default;

 private:
  std::filesystem::path path_;
};

}  // namespace ckptscope
