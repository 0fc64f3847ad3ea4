#include "core/formats/pytorch/container.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/storage/zip_archive.h"

namespace ckptscope {
namespace {

constexpr std::string_view kLegacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

std::map<std::string, int64_t> StorageSizesIn(const Pickle& pickle) {
  std::map<std::string, int64_t> sizes;
  for (const Pickle::Node& node : pickle.nodes()) {
    if (const std::optional<StorageId> storage = StorageIdOf(pickle, node))
      sizes.emplace(storage->key, storage->bytes);
  }
  return sizes;
}

// Every record lies in one folder, whose name says nothing.
std::string_view RecordNameOf(std::string_view member) {
  return member.substr(member.find('/') + 1);
}

// The pickle comes first and gives the size of each storage, so those before the cut can be found.
ZipArchive RecoverRecords(const std::shared_ptr<const File>& file, const Work& work) {
  std::map<std::string, int64_t> sizes;
  return ZipArchive::Recover(
      file, [&](const std::string& member, int64_t offset) -> std::optional<int64_t> {
        const std::string_view name = RecordNameOf(member);
        if (name == "data.pkl") {
          FileCursor cursor(*file, {offset, file->size() - offset});
          const absl::StatusOr<Pickle> pickle = Pickle::Read(cursor, file->path(), work);
          if (!pickle.ok()) return INT64_MAX;
          sizes = StorageSizesIn(*pickle);
          return cursor.position() - offset;
        }
        const auto size =
            name.starts_with("data/") ? sizes.find(std::string(name.substr(5))) : sizes.end();
        return size != sizes.end() ? std::optional(size->second) : std::nullopt;
      });
}

absl::StatusOr<TorchContainer> OpenZipContainer(const std::shared_ptr<const File>& file,
                                                const Work& work) {
  TorchContainer container{.title = "PyTorch zip file"};
  absl::StatusOr<ZipArchive> archive = ZipArchive::Open(file);
  container.problem = archive.status();
  if (!archive.ok()) archive = RecoverRecords(file, work);
  const ZipArchive::Member* main = nullptr;
  for (const ZipArchive::Member& member : archive->members()) {
    const std::string_view name = RecordNameOf(member.name);
    if (name == "data.pkl") main = &member;
    container.is_script = container.is_script || name == "constants.pkl";
    if (name == "byteorder")
      container.is_big_endian =
          archive->OpenMember(member)->ReadString({0, 3}).value_or("") == "big";
    // PyTorch can be told to write 0 instead of a checksum.
    if (name.starts_with("data/"))
      container.storages[std::string(name.substr(5))] = {
          archive->OpenMember(member), member.crc != 0 ? std::optional(member.crc) : std::nullopt};
  }
  if (container.is_script) container.title = "TorchScript archive";
  if (main == nullptr) {
    CKPT_RETURN_IF_ERROR(container.problem);
    return absl::InvalidArgumentError(file->path() +
                                      " is a zip file, but has no data.pkl as torch.save writes");
  }
  if (main->size > Pickle::kLargest)
    return absl::ResourceExhaustedError(fmt::format("the pickle in {} has {}; the limit is {}",
                                                    file->path(), FormatBytes(main->size),
                                                    FormatBytes(Pickle::kLargest)));
  const std::shared_ptr<const File> bytes = archive->OpenMember(*main);
  if (main->crc != 0) CKPT_RETURN_IF_ERROR(VerifyCrc32(*bytes, main->crc, work));
  FileCursor cursor(*bytes, {0, bytes->size()});
  CKPT_ASSIGN_OR_RETURN(container.pickle, Pickle::Read(cursor, file->path(), work));
  return container;
}

// Five pickles in a row, and then each storage as its number of elements and its bytes.
absl::StatusOr<TorchContainer> OpenLegacyContainer(const std::shared_ptr<const File>& file,
                                                   const Work& work) {
  TorchContainer container{.title = "legacy PyTorch file"};
  FileCursor cursor(*file, {0, file->size()});
  for (int number = 0; number < 4; ++number) {
    CKPT_ASSIGN_OR_RETURN(container.pickle, Pickle::Read(cursor, file->path(), work));
  }
  const absl::StatusOr<Pickle> keys = Pickle::Read(cursor, file->path(), work);
  container.problem = keys.status();
  if (!keys.ok()) return container;
  const std::map<std::string, int64_t> sizes = StorageSizesIn(container.pickle);
  int64_t offset = cursor.position();
  for (const Pickle::Id id : keys->root().items) {
    const auto size = sizes.find((*keys)[id].text);
    if (size == sizes.end() || offset > file->size()) break;
    container.storages[size->first] = {PartOfFile(file, {offset + 8, size->second})};
    offset = SaturatingAdd(offset + 8, size->second);
  }
  if (offset > file->size())
    container.problem = FaultError(
        Fault::kTruncated, fmt::format("{} is truncated: it ends at byte {}, within its data",
                                       file->path(), file->size()));
  return container;
}

}  // namespace

absl::StatusOr<TorchContainer> TorchContainer::Open(const std::shared_ptr<const File>& file,
                                                    const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const std::string head,
                        file->ReadString({0, std::min<int64_t>(file->size(), 64)}));
  if (StartsLikeZip(head)) return OpenZipContainer(file, work);
  if (StartsLikeTorchFile(head)) return OpenLegacyContainer(file, work);
  return FaultError(file->size() < 32 ? Fault::kTruncated : Fault::kDamagedIndex,
                    file->path() + " is not a PyTorch file, or is one that was cut short");
}

bool StartsLikeTorchFile(std::string_view head) {
  const auto has = [&](std::string_view part) { return head.find(part) != std::string_view::npos; };
  if (StartsLikeZip(head))
    return has("/data.pkl") || has("/data/0") || has("/.data/") || has("/code/") ||
           has("/byteorder") || has("/version");
  return head.starts_with('\x80') && head.find(kLegacyMagic) < 16;
}

}  // namespace ckptscope
