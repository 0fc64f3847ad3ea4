#include "core/storage/remote/remote_file.h"

#include "core/base/per_process.h"
#include "core/storage/remote/downloader.h"

namespace ckptscope {

absl::Status RemoteFile::ReadAt(int64_t offset, std::span<std::byte> out) const {
  const ByteRange wanted{offset, std::ssize(out)};
  if (!wanted.FitsIn(size())) return EndsEarly(wanted);
  const JobScope job;
  CKPT_RETURN_IF_ERROR(job->failure());
  return job->Fail(PerProcess<Downloader>().Read(source_, offset, out, job->stop()));
}

}  // namespace ckptscope
