#include "core/storage/overwrite_check.h"

namespace ckptscope {

OverwriteCheck::OverwriteCheck(std::span<const Address> files) {
  for (const Address& file : files) {
    if (absl::StatusOr<Entry> entry = Stat(file); entry.ok() && entry->kind == Entry::Kind::kFile)
      files_.push_back(*std::move(entry));
  }
}

absl::Status OverwriteCheck::CheckNoneSince() const {
  for (const Entry& before : files_) {
    const absl::StatusOr<Entry> now = Stat(before.address);
    if (now.ok() && now->identity == before.identity && now->version != before.version)
      return absl::AbortedError(before.address.text() +
                                " was written to while it was read; try again");
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
