#include "core/storage/json_file.h"

#include <memory>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include "core/base/text.h"
#include "core/storage/address.h"

namespace ckptscope {

namespace fs = std::filesystem;
namespace json = google::protobuf::util;

absl::Status ParseVersioned(const std::string& text, const JsonKind& kind,
                            google::protobuf::Message& message) {
  // Read the version number first, since a later version may have unknown fields.
  json::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  auto parsed = json::JsonStringToMessage(text, &message, options);
  const uint32_t version = message.GetReflection()->GetUInt32(
      message, message.GetDescriptor()->FindFieldByName(kind.version_field));
  if (version > kind.newest_version) {
    return absl::UnimplementedError(
        fmt::format("it is a {} of version {}, and this ckptscope reads up to {}; use a newer one",
                    kind.title, version, kind.newest_version));
  }
  if (parsed.ok() && version == 0) {
    return absl::InvalidArgumentError(
        fmt::format("it is not a {}: it has no {}", kind.title, kind.version_field));
  }
  if (parsed.ok()) parsed = json::JsonStringToMessage(text, &message);
  if (parsed.ok()) return absl::OkStatus();
  // Protobuf's message may continue with the text around the error, and a line with a caret.
  const std::string why(parsed.message());
  const size_t first = why.find('\n');
  const size_t last = why.rfind('\n');
  std::string cause = why.substr(0, first);
  absl::RemoveExtraAsciiWhitespace(&cause);
  return absl::InvalidArgumentError(fmt::format(
      "it cannot be read as a {}: {}{}", kind.title, cause,
      first < last ? " See near " + Quoted(why.substr(first + 1, last - first - 1)) : ""));
}

absl::StatusOr<std::string> PrintJson(const google::protobuf::Message& message) {
  json::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string text;
  // JSON holds only UTF-8, and protobuf silently drops other bytes.
  const std::unique_ptr<google::protobuf::Message> back(message.New());
  if (json::MessageToJsonString(message, &text, options).ok() &&
      json::JsonStringToMessage(text, back.get()).ok() &&
      back->SerializeAsString() == message.SerializeAsString())
    return text;
  return absl::InvalidArgumentError("a path or a name in it is not UTF-8");
}

// Resolves links, since the operating system follows them before it applies "..".
fs::path FolderOfFile(const fs::path& file) {
  if (Address(file).is_remote()) return Address(file).parent().path();
  std::error_code error;
  const fs::path folder = fs::absolute(file, error).parent_path();
  const fs::path resolved = fs::weakly_canonical(folder, error);
  return error ? folder : resolved;
}

std::string PathToStore(const fs::path& path, const fs::path& folder) {
  if (path.empty() || Address(path).is_remote()) return Address(path).text();
  return (FolderOfFile(path) / path.filename()).lexically_proximate(folder).lexically_normal();
}

fs::path StoredPath(const std::string& path, const fs::path& folder) {
  if (path.empty() || Address(path).is_remote()) return Address(path).path();
  if (Address(folder).is_remote() && !path.starts_with('/')) {
    Address whole = folder;
    for (const fs::path& name : fs::path(path)) whole = whole / name.native();
    return whole.path();
  }
  const fs::path whole = (folder / path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

}  // namespace ckptscope
