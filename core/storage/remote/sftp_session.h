#pragma once

#include <memory>
#include <vector>

#include "core/storage/remote/child_process.h"
#include "core/storage/storage.h"

namespace ckptscope {

// Version 3 of SFTP, as far as reading needs it, through the system's ssh. Only one thread may use
// it at a time. An error other than kNotFound and kPermissionDenied leaves it unusable.
class SftpSession {
 public:
  static absl::StatusOr<std::unique_ptr<SftpSession>> Connect(const Address& host,
                                                              const std::stop_token& stop);
  explicit SftpSession(std::unique_ptr<ChildProcess> ssh) : ssh_(std::move(ssh)) {}

  absl::StatusOr<Entry> Stat(const Address& address, const std::stop_token& stop);
  absl::StatusOr<std::vector<Entry>> List(const Address& folder, const std::stop_token& stop);
  // Fails if the file is no longer `file`'s version.
  absl::Status Read(const Entry& file, int64_t offset, std::span<std::byte> out,
                    const std::stop_token& stop);

 private:
  enum class Type : std::uint8_t;
  class Packet;

  absl::Status Post(Type type, uint32_t id, const std::string& fields, const std::stop_token& stop);
  absl::StatusOr<Packet> Receive(const std::stop_token& stop, bool has_time_limit = true);
  absl::StatusOr<Packet> Ask(Type type, const std::string& fields, const std::stop_token& stop);
  absl::Status ReadRanges(const std::string& handle, int64_t offset, std::span<std::byte> out,
                          const std::stop_token& stop);
  absl::Status Lost(const std::stop_token& stop) const;

  std::unique_ptr<ChildProcess> ssh_;
};

// The words that start ssh for the address's host, with `options` before the host.
std::vector<std::string> SshCommand(const Address& address, std::vector<std::string> options = {});
// The address as a path on its host. One that starts with "~/" is relative to the home folder.
std::string PathOnHost(const Address& address);

std::string SftpVersionOf(int64_t size, int64_t modified_seconds);

}  // namespace ckptscope
