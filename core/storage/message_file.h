#pragma once

#include <filesystem>

#include "core/base/status.h"

namespace google::protobuf {
class Message;
}

namespace ckptscope {

// As text if the name ends in .pbtxt. Fields that `message` lacks are skipped.
absl::Status ReadMessageFile(const std::filesystem::path& path, google::protobuf::Message& message);

}  // namespace ckptscope
