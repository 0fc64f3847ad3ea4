#pragma once

#include "core/base/status.h"
#include "core/storage/address.h"

namespace google::protobuf {
class Message;
}

namespace ckptscope {

// Parses the file as text if its name ends in .pbtxt. Fields that `message` lacks are skipped.
absl::Status ReadMessageFile(const Address& file, google::protobuf::Message& message);

}  // namespace ckptscope
