#include "core/storage/remote/sftp_session.h"

#include <cstring>
#include <map>

#include <fmt/format.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/storage/remote/remote_storage.h"
#include "core/storage/remote/retry.h"

namespace ckptscope {
namespace {

std::string SftpNumber(uint64_t number, int width = 4) {
  std::string bytes;
  while (width-- > 0) bytes += static_cast<char>(number >> (8 * width));
  return bytes;
}

std::string SftpText(const std::string& text) { return SftpNumber(text.size()) + text; }

}  // namespace

enum class SftpSession::Type : std::uint8_t {
  kInit = 1,
  kVersion = 2,
  kOpen = 3,
  kClose = 4,
  kRead = 5,
  kFstat = 8,
  kOpenFolder = 11,
  kReadFolder = 12,
  kStat = 17,
  kStatus = 101
};

// An answer. Reading past its end gives zeros, so that it can be checked once, afterwards.
class SftpSession::Packet {
 public:
  explicit Packet(std::string bytes)
      : bytes_(std::move(bytes)), type_(static_cast<Type>(Number(1))), id_(Number()) {}

  Type type() const { return type_; }
  uint64_t id() const { return id_; }
  bool is_whole() const { return position_ <= bytes_.size(); }

  uint64_t Number(size_t width = 4) {
    uint64_t number = 0;
    for (const char byte : Take(width)) number = (number << 8) | static_cast<uint8_t>(byte);
    return number;
  }
  std::string_view Text() { return Take(Number()); }

  // A link is kOther. SFTP's times are whole seconds.
  Entry Attributes(const Address& address) {
    const uint64_t flags = Number();
    Entry entry{.address = address,
                .size = (flags & 1) != 0 ? static_cast<int64_t>(Number(8) & INT64_MAX) : 0};
    if ((flags & 2) != 0) Take(8);
    const uint64_t mode = (flags & 4) != 0 ? Number() : 0;
    if (S_ISREG(mode)) entry.kind = Entry::Kind::kFile;
    if (S_ISDIR(mode)) entry.kind = Entry::Kind::kFolder;
    const uint64_t time = (flags & 8) != 0 ? Number(8) & UINT32_MAX : 0;
    entry.modified += std::chrono::seconds(time);
    entry.version = SftpVersionOf(entry.size, static_cast<int64_t>(time));
    for (uint64_t texts = (flags >> 31) != 0 ? 2 * Number() : 0; texts > 0 && is_whole(); --texts)
      Text();
    return entry;
  }

  // The end of a file or a folder is kOutOfRange.
  absl::Status Outcome() {
    constexpr std::array kCodes = {absl::StatusCode::kOk, absl::StatusCode::kOutOfRange,
                                   absl::StatusCode::kNotFound,
                                   absl::StatusCode::kPermissionDenied};
    if (type_ != Type::kStatus) return absl::OkStatus();
    const uint64_t code = Number();
    return {code < kCodes.size() ? kCodes.at(code) : absl::StatusCode::kUnknown, Printable(Text())};
  }

 private:
  std::string_view Take(size_t size) {
    position_ += size;
    return is_whole() ? std::string_view(bytes_).substr(position_ - size, size) : "";
  }

  std::string bytes_;
  size_t position_ = 0;
  Type type_;
  uint64_t id_;
};

absl::StatusOr<std::unique_ptr<SftpSession>> SftpSession::Connect(const Address& host,
                                                                  const std::stop_token& stop) {
  constexpr uint32_t kVersion = 3;
  std::vector<std::string> words = SshCommand(host, {"-s"});
  words.emplace_back("sftp");
  absl::StatusOr<std::unique_ptr<ChildProcess>> ssh = ChildProcess::Start(std::move(words));
  if (!ssh.ok()) return absl::FailedPreconditionError(ssh.status().message());
  auto session = std::make_unique<SftpSession>(*std::move(ssh));
  session->Post(Type::kInit, kVersion, "", stop).IgnoreError();
  // The user may need a while for a password. A refused login is not tried again.
  const absl::StatusOr<Packet> answer = session->Receive(stop, false);
  if (answer.ok() && answer->type() == Type::kVersion) return session;
  return absl::FailedPreconditionError(answer.ok() ? "the host does not speak SFTP"
                                                   : answer.status().message());
}

absl::StatusOr<Entry> SftpSession::Stat(const Address& address, const std::stop_token& stop) {
  CKPT_ASSIGN_OR_RETURN(Packet answer, Ask(Type::kStat, SftpText(PathOnHost(address)), stop));
  return answer.Attributes(address);
}

absl::StatusOr<std::vector<Entry>> SftpSession::List(const Address& folder,
                                                     const std::stop_token& stop) {
  CKPT_ASSIGN_OR_RETURN(Packet opened, Ask(Type::kOpenFolder, SftpText(PathOnHost(folder)), stop));
  const std::string handle = SftpText(std::string(opened.Text()));
  std::vector<Entry> entries;
  absl::StatusOr<Packet> names = Ask(Type::kReadFolder, handle, stop);
  for (; names.ok(); names = Ask(Type::kReadFolder, handle, stop)) {
    for (uint64_t count = names->Number(); count > 0 && names->is_whole(); --count) {
      const std::string_view name = names->Text();
      names->Text();
      if (Entry entry = names->Attributes(folder / name); IsNameOfChild(name))
        entries.push_back(std::move(entry));
    }
    if (!names->is_whole()) return absl::UnknownError("the host's listing is malformed");
  }
  if (!absl::IsOutOfRange(names.status())) return names.status();
  CKPT_RETURN_IF_ERROR(Ask(Type::kClose, handle, stop).status());
  for (Entry& entry : entries) {
    const absl::StatusOr<Entry> target =
        entry.kind == Entry::Kind::kOther ? Stat(entry.address, stop) : entry;
    if (!target.ok() && !absl::IsNotFound(target.status()) &&
        !absl::IsPermissionDenied(target.status()))
      return target.status();
    entry = target.value_or(entry);
  }
  return entries;
}

absl::Status SftpSession::Read(const Entry& file, int64_t offset, std::span<std::byte> out,
                               const std::stop_token& stop) {
  constexpr uint32_t kForReading = 1;
  absl::StatusOr<Packet> opened =
      Ask(Type::kOpen, SftpText(PathOnHost(file.address)) + SftpNumber(kForReading) + SftpNumber(0),
          stop);
  if (!opened.ok())
    return absl::IsNotFound(opened.status()) ? HasChanged(file.address) : opened.status();
  const std::string handle = SftpText(std::string(opened->Text()));
  const absl::Status read = ReadRanges(handle, offset, out, stop);
  if (!read.ok())
    return absl::IsOutOfRange(read) ? HasChanged(file.address)
                                    : absl::UnavailableError(read.message());
  CKPT_RETURN_IF_ERROR(Post(Type::kFstat, 0, handle, stop));
  CKPT_ASSIGN_OR_RETURN(Packet now, Ask(Type::kClose, handle, stop));
  CKPT_RETURN_IF_ERROR(Receive(stop).status());
  return now.Attributes(file.address).version == file.version ? absl::OkStatus()
                                                              : HasChanged(file.address);
}

// A host gives at most 255 KiB for one request, so many are under way. Each has its place as its
// id.
absl::Status SftpSession::ReadRanges(const std::string& handle, int64_t offset,
                                     std::span<std::byte> out, const std::stop_token& stop) {
  constexpr size_t kRequestBytes = 128 << 10;
  std::map<uint64_t, size_t> asked;
  const auto ask = [&](size_t at, size_t size) {
    asked[at] = size;
    return Post(Type::kRead, static_cast<uint32_t>(at),
                handle + SftpNumber(offset + at, 8) + SftpNumber(size), stop);
  };
  for (size_t at = 0; at < out.size(); at += kRequestBytes)
    CKPT_RETURN_IF_ERROR(ask(at, std::min(kRequestBytes, out.size() - at)));
  while (!asked.empty()) {
    CKPT_ASSIGN_OR_RETURN(Packet answer, Receive(stop));
    CKPT_RETURN_IF_ERROR(answer.Outcome());
    const std::string_view bytes = answer.Text();
    const auto request = asked.extract(answer.id());
    if (!request || bytes.empty() || bytes.size() > request.mapped())
      return absl::UnknownError("the host sent other bytes than were asked for");
    std::memcpy(&out[answer.id()], bytes.data(), bytes.size());
    if (bytes.size() < request.mapped())
      CKPT_RETURN_IF_ERROR(ask(answer.id() + bytes.size(), request.mapped() - bytes.size()));
  }
  return absl::OkStatus();
}

absl::Status SftpSession::Post(Type type, uint32_t id, const std::string& fields,
                               const std::stop_token& stop) {
  return ssh_->Write(SftpText(static_cast<char>(type) + SftpNumber(id) + fields), stop)
             ? absl::OkStatus()
             : Lost(stop);
}

absl::StatusOr<SftpSession::Packet> SftpSession::Receive(const std::stop_token& stop,
                                                         bool has_time_limit) {
  constexpr size_t kLargestPacket = 1 << 20;
  std::string bytes(4, '\0');
  if (!ssh_->Read(bytes, stop, has_time_limit)) return Lost(stop);
  size_t size = 0;
  for (const char byte : bytes) size = (size << 8) | static_cast<uint8_t>(byte);
  if (size > kLargestPacket)
    return absl::UnknownError(
        "the host sent text instead of SFTP; a login script may print something");
  bytes.resize(size);
  if (!ssh_->Read(bytes, stop, true)) return Lost(stop);
  CountDownload(std::ssize(bytes));
  return Packet(std::move(bytes));
}

absl::StatusOr<SftpSession::Packet> SftpSession::Ask(Type type, const std::string& fields,
                                                     const std::stop_token& stop) {
  CKPT_RETURN_IF_ERROR(Post(type, 0, fields, stop));
  CKPT_ASSIGN_OR_RETURN(Packet answer, Receive(stop));
  CKPT_RETURN_IF_ERROR(answer.Outcome());
  return answer;
}

absl::Status SftpSession::Lost(const std::stop_token& stop) const {
  if (stop.stop_requested()) return absl::CancelledError("cancelled");
  const std::string complaint = ssh_->LastComplaint();
  return absl::UnavailableError(complaint.empty() ? "the host does not answer"
                                                  : Printable(complaint));
}

std::vector<std::string> SshCommand(const Address& address, std::vector<std::string> options) {
  std::string host(address.authority());
  options.insert(options.begin(), "ssh");
  if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    options.insert(options.end(), {"-p", host.substr(colon + 1)});
    host.resize(colon);
  }
  std::erase_if(host, [](char sign) { return sign == '[' || sign == ']'; });
  options.insert(options.end(), {"--", host});
  return options;
}

std::string PathOnHost(const Address& address) {
  const std::string path(address.below_root());
  return path == "~" || path.starts_with("~/") ? '.' + path.substr(1) : '/' + path;
}

std::string SftpVersionOf(int64_t size, int64_t modified_seconds) {
  return fmt::format("{} {}", size, modified_seconds);
}

}  // namespace ckptscope
