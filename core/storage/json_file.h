#pragma once

#include <filesystem>
#include <string>

#include "core/base/status.h"

namespace google::protobuf {
class Message;
}

namespace ckptscope {

// Describes one of our own file types, a plan or a recipe. Both are versioned messages in JSON.

struct JsonKind {
  std::string_view title;  // "recipe".
  const char* version_field;
  uint32_t newest_version;
};

absl::Status ParseVersioned(const std::string& text, const JsonKind& kind,
                            google::protobuf::Message& message);
// Fails if a string in the message is not UTF-8.
absl::StatusOr<std::string> PrintJson(const google::protobuf::Message& message);

// Returns the folder that the paths in `file` are relative to. An empty path stays empty when it is
// stored or loaded.
std::filesystem::path FolderOfFile(const std::filesystem::path& file);
std::string PathToStore(const std::filesystem::path& path, const std::filesystem::path& folder);
std::filesystem::path StoredPath(const std::string& path, const std::filesystem::path& folder);

}  // namespace ckptscope
