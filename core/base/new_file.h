#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "core/base/status.h"

namespace ckptscope {

// A file that appears under its name only when it is whole. Until then it has a temporary name
// beside it, which is removed if it is never committed.
class NewFile {
 public:
  static absl::StatusOr<std::unique_ptr<NewFile>> Create(const std::filesystem::path& path);

  NewFile(std::filesystem::path path, std::string temporary, int descriptor)
      : path_(std::move(path)), temporary_(std::move(temporary)), descriptor_(descriptor) {}
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  absl::Status Append(std::string_view bytes);
  absl::Status Commit();

 private:
  std::filesystem::path path_;
  std::string temporary_;  // Empty once committed.
  int descriptor_;
};

}  // namespace ckptscope
