#pragma once

#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/base/work.h"
#include "core/storage/file.h"

namespace ckptscope {

// Reads the members of a zip file in place. libzip tells no offsets, cannot seek in a deflated
// member and refuses a file that is cut off, so this reads the directory itself.
class ZipArchive {
 public:
  // Deflated members are unpacked into a temporary file, up to this size for one archive.
  static constexpr int64_t kMostInflated = int64_t{8} << 30;

  struct Member {
    std::string name;
    uint16_t method = 0;
    uint32_t crc = 0;
    int64_t header_offset = 0;
    int64_t stored_size = 0;
    int64_t size = 0;
  };

  // Fails with Fault::kTruncated if the directory at the file's end is missing.
  static absl::StatusOr<ZipArchive> Open(std::shared_ptr<const File> file);
  // Walks a file without a directory from the front. A member's size may come only after its data,
  // so `size_of` is asked for it, with the data's offset.
  static ZipArchive Recover(
      std::shared_ptr<const File> file,
      absl::FunctionRef<std::optional<int64_t>(const std::string& name, int64_t offset)> size_of);

  const std::vector<Member>& members() const { return members_; }
  // Nothing is read until the returned file is. It may outlive the archive.
  std::shared_ptr<const File> OpenMember(const Member& member) const;

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
  std::vector<Member> members_;
};

inline bool StartsLikeZip(std::string_view head) { return head.starts_with("PK\x03\x04"); }

// Reads a whole member, and fails with Fault::kChecksum if its CRC-32 is another.
absl::Status VerifyCrc32(const File& member, uint32_t crc, const Work& work = {});
absl::Status WrongCrc32(const File& member);

// A range of a file as a file of its own, which is cut short if `file` is.
std::shared_ptr<const File> PartOfFile(std::shared_ptr<const File> file, ByteRange range);

}  // namespace ckptscope
