#include <condition_variable>
#include <map>

#include "core/base/per_process.h"
#include "core/storage/remote/remote_storage.h"
#include "core/storage/remote/retry.h"
#include "core/storage/remote/sftp_session.h"
#include "core/storage/remote/storages.h"

namespace ckptscope {
namespace {

// One connection to each host, so that the user logs in once. Requests take turns on it.
class SshConnections {
 public:
  absl::Status Use(const Address& address, const std::stop_token& stop,
                   absl::FunctionRef<absl::Status(SftpSession&)> work) {
    std::unique_lock lock(mutex_);
    Host& host = hosts_[std::string(address.root())];
    if (!is_free_.wait(lock, stop, [&] { return !host.is_busy; }))
      return absl::CancelledError("cancelled");
    host.is_busy = true;
    lock.unlock();
    const absl::Status status = UseAlone(host, address, stop, work);
    lock.lock();
    host.is_busy = false;
    is_free_.notify_all();
    return status;
  }

 private:
  struct Host {
    std::unique_ptr<SftpSession> session;
    bool is_busy = false;
  };

  static absl::Status UseAlone(Host& host, const Address& address, const std::stop_token& stop,
                               absl::FunctionRef<absl::Status(SftpSession&)> work) {
    if (!host.session) {
      CKPT_ASSIGN_OR_RETURN(host.session, SftpSession::Connect(address, stop));
    }
    const absl::Status status = work(*host.session);
    if (!status.ok() && !absl::IsNotFound(status) && !absl::IsPermissionDenied(status))
      host.session.reset();
    return status;
  }

  std::mutex mutex_;
  std::condition_variable_any is_free_;
  std::map<std::string, Host> hosts_;
};

absl::Status OverSftp(const Address& address, const std::stop_token& stop,
                      absl::FunctionRef<absl::Status(SftpSession&)> work) {
  return WithRetries(stop, [&] {
    const absl::Status status = PerProcess<SshConnections>().Use(address, stop, work);
    return Attempt{absl::IsAborted(status) ? status
                                           : WithContext(status, "cannot read " + address.text())};
  });
}

class Ssh final : public RemoteStorage {
  absl::StatusOr<Entry> AskEntry(const Address& address,
                                 const std::stop_token& stop) const override {
    absl::StatusOr<Entry> entry;
    CKPT_RETURN_IF_ERROR(OverSftp(address, stop, [&](SftpSession& session) {
      return (entry = session.Stat(address, stop)).status();
    }));
    return entry;
  }

  absl::StatusOr<std::vector<Entry>> AskListing(const Address& folder,
                                                const std::stop_token& stop) const override {
    absl::StatusOr<std::vector<Entry>> entries;
    CKPT_RETURN_IF_ERROR(OverSftp(folder, stop, [&](SftpSession& session) {
      return (entries = session.List(folder, stop)).status();
    }));
    return entries;
  }

  RangeFetcher FetcherOf(const Entry& file) const override {
    return [file](int64_t offset, std::span<std::byte> out, const std::stop_token& stop) {
      return OverSftp(file.address, stop,
                      [&](SftpSession& session) { return session.Read(file, offset, out, stop); });
    };
  }
};

}  // namespace

const Storage& SshStorage() {
  static const Ssh kSsh;
  return kSsh;
}

}  // namespace ckptscope
