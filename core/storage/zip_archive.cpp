#include "core/storage/zip_archive.h"

#include <cstdio>
#include <mutex>

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include "core/base/checksum.h"
#include "core/base/memo.h"
#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/storage/file_cursor.h"
#include "core/storage/remote/download_plan.h"

namespace ckptscope {

struct ZipArchive::Shared {
  std::shared_ptr<const File> file;
  std::mutex mutex;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> inflated{nullptr, std::fclose};
  int64_t inflated_size = 0;
};

namespace {

constexpr uint32_t kLocalHeader = 0x04034b50;
constexpr uint32_t kDirectoryEntry = 0x02014b50;
constexpr std::string_view kDescriptor = "PK\x07\x08";
constexpr int64_t kSeeZip64 = 0xFFFFFFFF;
constexpr uint16_t kDeflated = 8;

int64_t ReadSize(FileCursor& cursor, int width) {
  return static_cast<int64_t>(std::min<uint64_t>(cursor.ReadFixed(width), int64_t{1} << 62));
}

absl::Status BadZip(const File& file, std::string_view why) {
  return FaultError(Fault::kDamagedIndex,
                    fmt::format("{} is a damaged zip file: {}", file.path(), why));
}

void ReadNameAndExtra(FileCursor& cursor, int64_t name_size, int64_t extra_size,
                      ZipArchive::Member& member) {
  cursor.AppendTo(member.name, name_size);
  const int64_t end = cursor.position() + extra_size;
  while (cursor.ok() && cursor.position() + 4 <= end) {
    const bool is_zip64 = cursor.ReadFixed(2) == 1;
    const int64_t size = ReadSize(cursor, 2);
    const int64_t field_end = std::min(end, cursor.position() + size);
    for (int64_t* number : {&member.size, &member.stored_size, &member.header_offset}) {
      if (is_zip64 && *number == kSeeZip64 && cursor.position() + 8 <= field_end)
        *number = ReadSize(cursor, 8);
    }
    cursor.Skip(field_end - cursor.position());
  }
  cursor.Skip(end - cursor.position());
}

struct LocalHeader {
  ZipArchive::Member member;
  bool has_descriptor = false;
  int64_t data_offset = 0;
};

std::optional<LocalHeader> ReadLocalHeader(const File& file, int64_t offset) {
  constexpr int64_t kFixedSize = 30;
  if (!ByteRange{offset, kFixedSize}.FitsIn(file.size())) return std::nullopt;
  FileCursor cursor(file, {offset, kFixedSize});
  if (cursor.ReadFixed32() != kLocalHeader) return std::nullopt;
  LocalHeader header;
  cursor.Skip(2);
  header.has_descriptor = (cursor.ReadFixed(2) & 8) != 0;
  header.member.method = static_cast<uint16_t>(cursor.ReadFixed(2));
  cursor.Skip(4);
  header.member.crc = cursor.ReadFixed32();
  header.member.stored_size = ReadSize(cursor, 4);
  header.member.size = ReadSize(cursor, 4);
  const int64_t name_size = ReadSize(cursor, 2);
  const int64_t extra_size = ReadSize(cursor, 2);
  header.data_offset = offset + kFixedSize + name_size + extra_size;
  if (header.data_offset > file.size()) return std::nullopt;
  FileCursor rest(file, {offset + kFixedSize, name_size + extra_size});
  ReadNameAndExtra(rest, name_size, extra_size, header.member);
  header.member.header_offset = offset;
  return header;
}

absl::StatusOr<ByteRange> FindDirectory(const File& file) {
  constexpr int64_t kEndSize = 22;
  constexpr int64_t kLocatorSize = 20;
  const int64_t start = std::max<int64_t>(0, file.size() - kEndSize - 0xFFFF);
  CKPT_ASSIGN_OR_RETURN(const std::string tail, file.ReadString({start, file.size() - start}));
  const size_t found = tail.rfind("PK\x05\x06");
  const int64_t end = start + static_cast<int64_t>(found);
  if (found == std::string::npos || end + kEndSize > file.size())
    return FaultError(Fault::kTruncated,
                      file.path() + " is truncated: its zip directory is missing");
  int width = 4;
  int64_t fields = end + 12;
  if (found >= kLocatorSize && tail.compare(found - kLocatorSize, 4, "PK\x06\x07") == 0) {
    FileCursor locator(file, {end - 12, 8});
    fields = ReadSize(locator, 8) + 40;
    width = 8;
  }
  if (!ByteRange{fields, 16}.FitsIn(file.size() + 8))
    return BadZip(file, "its end record is wrong");
  FileCursor cursor(file, {fields, file.size() - fields});
  const int64_t size = ReadSize(cursor, width);
  const ByteRange directory{ReadSize(cursor, width), size};
  // A part of the file may itself be a zip file, whose end record then seems to be this one's.
  if (!cursor.ok() || !directory.FitsIn(end) || end - directory.end() > 1024)
    return FaultError(Fault::kTruncated,
                      file.path() + " is truncated: its zip directory is missing");
  return directory;
}

class FilePart final : public File {
 public:
  FilePart(std::shared_ptr<const File> file, ByteRange range)
      : File(file->path(), range.size), file_(std::move(file)), offset_(range.offset) {}

  absl::Status ReadAt(int64_t offset, std::span<std::byte> out) const override {
    const ByteRange wanted{offset, std::ssize(out)};
    return wanted.FitsIn(size()) ? file_->ReadAt(offset_ + offset, out) : EndsEarly(wanted);
  }
  absl::Status CheckUnchanged() const override { return file_->CheckUnchanged(); }
  FileRange RemotePlaceOf(ByteRange range) const override {
    return file_->RemotePlaceOf({offset_ + range.offset, range.size});
  }

 private:
  std::shared_ptr<const File> file_;
  int64_t offset_;
};

class MemberFile final : public File {
 public:
  MemberFile(std::shared_ptr<ZipArchive::Shared> shared, ZipArchive::Member member)
      : File(fmt::format("{} in {}", Quoted(member.name), shared->file->path()), member.size),
        shared_(std::move(shared)),
        member_(std::move(member)) {}

  absl::Status ReadAt(int64_t offset, std::span<std::byte> out) const override {
    const ByteRange wanted{offset, std::ssize(out)};
    if (!wanted.FitsIn(size())) return EndsEarly(wanted);
    CKPT_ASSIGN_OR_RETURN(const int64_t start, start_.Get([this] { return Locate(); }));
    if (member_.method != kDeflated) return shared_->file->ReadAt(start + offset, out);
    const ssize_t got =
        pread(fileno(shared_->inflated.get()), out.data(), out.size(), start + offset);
    return got == std::ssize(out) ? absl::OkStatus() : CannotUnpack();
  }
  absl::Status CheckUnchanged() const override { return shared_->file->CheckUnchanged(); }

  bool is_compressed() const override { return member_.method == kDeflated; }

  // The size of the member's header is not known before it has been downloaded too.
  FileRange RemotePlaceOf(ByteRange range) const override {
    const int64_t slack = 256 + std::ssize(member_.name);
    if (member_.method == kDeflated) range = {0, member_.stored_size};
    const File& zip = *shared_->file;
    if (!ByteRange{member_.header_offset, range.end()}.FitsIn(zip.size())) return {};
    const int64_t start = member_.header_offset + range.offset;
    FileRange place = zip.RemotePlaceOf({start, std::min(range.size + slack, zip.size() - start)});
    place.slack = slack;
    return place;
  }

 private:
  absl::Status CannotUnpack() const {
    return absl::ResourceExhaustedError(path() + " cannot be unpacked into a temporary file");
  }

  absl::StatusOr<int64_t> Locate() const {
    const std::optional<LocalHeader> header =
        ReadLocalHeader(*shared_->file, member_.header_offset);
    if (!header) return FaultError(Fault::kChecksum, path() + " has a damaged header");
    if (member_.method == kDeflated) return Inflate({header->data_offset, member_.stored_size});
    if (member_.method == 0) return header->data_offset;
    return absl::UnimplementedError(
        fmt::format("{} is packed by method {}; only deflate is read", path(), member_.method));
  }

  absl::StatusOr<int64_t> Inflate(ByteRange packed) const {
    constexpr int64_t kChunk = 1 << 20;
    const std::scoped_lock lock(shared_->mutex);
    const int64_t start = shared_->inflated_size;
    if (size() > ZipArchive::kMostInflated - start)
      return absl::ResourceExhaustedError(
          fmt::format("{} would unpack to {}; the limit for one archive is {}", path(),
                      FormatBytes(size()), FormatBytes(ZipArchive::kMostInflated)));
    if (!shared_->inflated) shared_->inflated.reset(std::tmpfile());
    if (!shared_->inflated) return CannotUnpack();
    const auto state = std::make_unique<inflate_state>();
    isal_inflate_init(state.get());
    std::string in;
    std::vector<uint8_t> out(std::min(kChunk, size() + 1));
    int64_t done = 0;
    for (int64_t at = packed.offset; state->block_state != ISAL_BLOCK_FINISH;) {
      if (state->avail_in == 0 && at < packed.end()) {
        CKPT_ASSIGN_OR_RETURN(in,
                              shared_->file->ReadString({at, std::min(kChunk, packed.end() - at)}));
        at += std::ssize(in);
        state->next_in = reinterpret_cast<uint8_t*>(in.data());
        state->avail_in = static_cast<uint32_t>(in.size());
      }
      state->next_out = out.data();
      state->avail_out = static_cast<uint32_t>(out.size());
      const bool is_ok = isal_inflate(state.get()) == ISAL_DECOMP_OK;
      const int64_t made = state->next_out - out.data();
      if (!is_ok || done + made > size() ||
          (made == 0 && state->avail_in == 0 && at == packed.end()))
        break;
      if (pwrite(fileno(shared_->inflated.get()), out.data(), made, start + done) != made)
        return CannotUnpack();
      done += made;
    }
    if (done != size())
      return FaultError(Fault::kChecksum, path() + " is damaged, and cannot be unpacked");
    shared_->inflated_size += size();
    return start;
  }

  std::shared_ptr<ZipArchive::Shared> shared_;
  ZipArchive::Member member_;
  Once<absl::StatusOr<int64_t>> start_;  // In the zip file, or in the temporary file.
};

// The distance from `offset` to the next `signature`, if that is near.
std::optional<int64_t> DistanceTo(const File& file, int64_t offset, std::string_view signature,
                                  int64_t most) {
  if (offset > file.size()) return std::nullopt;
  const std::string ahead =
      file.ReadString({offset, std::min(most, file.size() - offset)}).value_or("");
  const size_t found = ahead.find(signature);
  return found != std::string::npos ? std::optional<int64_t>(found) : std::nullopt;
}

}  // namespace

absl::StatusOr<ZipArchive> ZipArchive::Open(std::shared_ptr<const File> file) {
  CKPT_ASSIGN_OR_RETURN(const ByteRange directory, FindDirectory(*file));
  ZipArchive archive;
  for (FileCursor cursor(*file, directory); cursor.remaining() > 0;) {
    const bool is_entry = cursor.ReadFixed32() == kDirectoryEntry;
    Member& member = archive.members_.emplace_back();
    cursor.Skip(6);
    member.method = static_cast<uint16_t>(cursor.ReadFixed(2));
    cursor.Skip(4);
    member.crc = cursor.ReadFixed32();
    member.stored_size = ReadSize(cursor, 4);
    member.size = ReadSize(cursor, 4);
    const int64_t name_size = ReadSize(cursor, 2);
    const int64_t extra_size = ReadSize(cursor, 2);
    const int64_t comment_size = ReadSize(cursor, 2);
    cursor.Skip(8);
    member.header_offset = ReadSize(cursor, 4);
    ReadNameAndExtra(cursor, name_size, extra_size, member);
    cursor.Skip(comment_size);
    if (!is_entry || !cursor.ok()) return BadZip(*file, "its directory cannot be read");
    if (member.method == 0 && !ByteRange{member.header_offset, member.size}.FitsIn(file->size()))
      return BadZip(*file, Quoted(member.name) + " lies beyond its end");
  }
  archive.shared_ = std::make_shared<Shared>();
  archive.shared_->file = std::move(file);
  return archive;
}

ZipArchive ZipArchive::Recover(
    std::shared_ptr<const File> file,
    absl::FunctionRef<std::optional<int64_t>(const std::string& name, int64_t offset)> size_of) {
  ZipArchive archive;
  for (std::optional<LocalHeader> header = ReadLocalHeader(*file, 0); header;) {
    Member& member = header->member;
    if (header->has_descriptor) {
      std::optional<int64_t> size =
          member.method == 0 ? size_of(member.name, header->data_offset) : std::nullopt;
      if (!size && member.method == 0)
        size = DistanceTo(*file, header->data_offset, kDescriptor, 1 << 16);
      if (!size) break;
      member.size = member.stored_size = *size;
    }
    if (!ByteRange{header->data_offset, member.stored_size}.FitsIn(file->size())) break;
    const int64_t end = header->data_offset + member.stored_size;
    if (header->has_descriptor && end + 8 <= file->size() && DistanceTo(*file, end, kDescriptor, 4))
      member.crc = FileCursor(*file, {end + 4, 4}).ReadFixed32();
    archive.members_.push_back(member);
    header.reset();
    for (const int64_t descriptor : {0, 16, 24}) {
      if (!header) header = ReadLocalHeader(*file, end + descriptor);
    }
  }
  archive.shared_ = std::make_shared<Shared>();
  archive.shared_->file = std::move(file);
  return archive;
}

std::shared_ptr<const File> ZipArchive::OpenMember(const Member& member) const {
  return std::make_shared<MemberFile>(shared_, member);
}

absl::Status VerifyCrc32(const File& member, uint32_t crc, const Work& work) {
  constexpr int64_t kChunk = 256 << 10;
  const auto plan = DownloadPlan::OfWhole(member);
  std::vector<std::byte> buffer(std::min(kChunk, member.size()));
  Checksum read;
  for (int64_t at = 0; at < member.size(); at += kChunk) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const auto chunk = std::span(buffer).first(std::min(kChunk, member.size() - at));
    CKPT_RETURN_IF_ERROR(member.ReadAt(at, chunk));
    read.Add(ChecksumKind::kCrc32, chunk);
  }
  return read.value() == crc ? absl::OkStatus() : WrongCrc32(member);
}

absl::Status WrongCrc32(const File& member) {
  return FaultError(Fault::kChecksum, member.path() + " does not match its checksum");
}

std::shared_ptr<const File> PartOfFile(std::shared_ptr<const File> file, ByteRange range) {
  range.size = std::clamp<int64_t>(file->size() - range.offset, 0, range.size);
  return std::make_shared<FilePart>(std::move(file), range);
}

}  // namespace ckptscope
