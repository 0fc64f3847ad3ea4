#include "core/storage/message_file.h"

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/message.h>
#include <google/protobuf/stubs/common.h>
#include <google/protobuf/text_format.h>

#include "core/base/text.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

struct FirstError : google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int /*column*/, absl::string_view message) override {
#else
  void AddError(int line, int /*column*/, const std::string& message) override {
#endif
    if (text.empty()) text = fmt::format("line {}: {}", line + 1, message);
  }

  std::string text;
};

}  // namespace

absl::Status ReadMessageFile(const Address& file, google::protobuf::Message& message) {
  constexpr int64_t kLargestFile = int64_t{1} << 30;
  CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(file, kLargestFile));
  FirstError error;
  if (file.text().ends_with(".pbtxt")) {
    google::protobuf::TextFormat::Parser parser;
    parser.AllowUnknownField(true);
    parser.SetRecursionLimit(100);
    parser.RecordErrorsTo(&error);
    if (parser.ParseFromString(NormalizeTextFile(std::string(bytes)), &message))
      return absl::OkStatus();
  } else if (message.ParseFromString(bytes)) {
    return absl::OkStatus();
  }
  return absl::DataLossError(
      fmt::format("{} cannot be parsed: {}", file.text(),
                  error.text.empty() ? "it is damaged, or another kind of file" : error.text));
}

}  // namespace ckptscope
