#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "core/storage/storage.h"

namespace ckptscope {

// Fills the buffer with a file's bytes from an offset on. It outlasts passing faults, and fails if
// the file is no longer the version that was opened.
using RangeFetcher =
    std::function<absl::Status(int64_t, std::span<std::byte>, const std::stop_token&)>;

// One version of a remote file. Downloads keep it alive.
struct RemoteSource {
  Entry entry;
  RangeFetcher fetch;
};

// Adds caching and parallel requests to a RangeFetcher. A failed read fails the job.
class RemoteFile final : public File {
 public:
  explicit RemoteFile(RemoteSource source)
      : File(source.entry.address.text(), source.entry.size),
        source_(std::make_shared<const RemoteSource>(std::move(source))) {}

  absl::Status ReadAt(int64_t offset, std::span<std::byte> out) const override;
  FileRange RemotePlaceOf(ByteRange range) const override { return {this, range}; }
  const std::shared_ptr<const RemoteSource>& source() const { return source_; }

 private:
  std::shared_ptr<const RemoteSource> source_;
};

}  // namespace ckptscope
