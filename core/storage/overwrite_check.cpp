#include "core/storage/overwrite_check.h"

namespace ckptscope {

OverwriteCheck::OverwriteCheck(std::span<const std::filesystem::path> files) {
  for (const std::filesystem::path& file : files) {
    if (struct stat facts{}; stat(file.c_str(), &facts) == 0) files_.emplace_back(file, facts);
  }
}

absl::Status OverwriteCheck::CheckNoneSince() const {
  for (const auto& [file, before] : files_) {
    struct stat now{};
    if (stat(file.c_str(), &now) != 0 || now.st_ino != before.st_ino) continue;
    if (now.st_mtim.tv_sec != before.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != before.st_mtim.tv_nsec)
      return absl::AbortedError(file.string() + " was written to while it was read; try again");
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
