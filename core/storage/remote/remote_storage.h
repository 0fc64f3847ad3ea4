#pragma once

#include "core/storage/remote/remote_file.h"
#include "core/storage/storage.h"

namespace ckptscope {

// What all remote storages share. A job asks the server about each address only once. A failure of
// the server fails the job, so that it is never taken for a file that is absent.
class RemoteStorage : public Storage {
 public:
  absl::StatusOr<Entry> Stat(const Address& address, const Work& work) const final;
  // If the server gives no listing, this gives the files there that the job has found by name.
  absl::StatusOr<std::vector<Entry>> List(const Address& folder, const Work& work) const final;
  absl::StatusOr<std::shared_ptr<const File>> Open(const Address& address,
                                                   const Work& work) const final;

 private:
  // Addresses have no slash at their end. Only kNotFound and kPermissionDenied are answers about
  // the address; any other error is a failure of the storage.
  virtual absl::StatusOr<Entry> AskEntry(const Address&, const std::stop_token&) const = 0;
  virtual absl::StatusOr<std::vector<Entry>> AskListing(const Address&,
                                                        const std::stop_token&) const = 0;
  virtual RangeFetcher FetcherOf(const Entry& file) const = 0;
};

absl::Status IsNotThere(const Address& address);
// Whether a name from a server can stand for a direct child of a folder.
bool IsNameOfChild(std::string_view name);

}  // namespace ckptscope
