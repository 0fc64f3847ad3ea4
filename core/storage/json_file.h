#pragma once

#include <filesystem>
#include <string>

#include "core/base/status.h"

namespace google::protobuf {
class Message;
}

namespace ckptscope {

// What our own files, plans and recipes, have in common: they are versioned messages in JSON.

struct JsonKind {
  std::string_view title;  // "recipe".
  const char* version_field;
  uint32_t newest_version;
};

absl::Status ParseVersioned(const std::string& text, const JsonKind& kind,
                            google::protobuf::Message& message);
// Fails if a string in it is not UTF-8.
absl::StatusOr<std::string> PrintJson(const google::protobuf::Message& message);

// The paths in such a file start from this folder. The empty path stays empty.
std::filesystem::path FolderOfFile(const std::filesystem::path& file);
std::string PathToStore(const std::filesystem::path& path, const std::filesystem::path& folder);
std::filesystem::path StoredPath(const std::string& path, const std::filesystem::path& folder);

}  // namespace ckptscope
