#include "core/summaries/save_mark.h"

#include <fmt/format.h>

#include "core/storage/storage.h"

namespace ckptscope {
namespace {

using stored::SaveMark;

bool HaveEqualSizes(const SaveMark& a, const SaveMark& b) {
  return std::ranges::equal(a.files(), b.files(), {}, &SaveMark::File::size, &SaveMark::File::size);
}

}  // namespace

SaveMark MarkOfFiles(const Save& save) {
  SaveMark mark;
  mark.set_location(save.address.Absolute().text());
  std::map<std::string, Address> by_name;
  for (const Address& file : save.files) by_name[file.RelativeTo(save.address.parent())] = file;
  for (const auto& [name, address] : by_name) {
    const absl::StatusOr<Entry> entry = Stat(address);
    if (!entry.ok()) continue;
    SaveMark::File& file = *mark.add_files();
    file.set_name(name);
    file.set_size(entry->size);
    file.set_version(entry->version);
    file.set_modified_seconds(
        std::chrono::floor<std::chrono::seconds>(entry->modified).time_since_epoch().count());
  }
  return mark;
}

std::string DigestOf(const Model& model) {
  std::string facts;
  for (size_t i = 0; i < model.stored().tensors().size(); ++i) {
    const TensorInfo& info = model.stored().tensors()[i];
    const Meaning& meaning = model.meaning(TensorAt(i));
    facts += fmt::format("{} {} {} {} {} {}", info.key.size(), info.key, info.TypeName(),
                         FormatShape(info.shape), RoleName(meaning.role), meaning.name);
    for (size_t slice = 0; slice < info.slices.size(); ++slice) {
      const std::optional<ChecksumValue> crc = model.stored().StoredChecksum({TensorAt(i), slice});
      if (!crc) return "";
      facts += fmt::format(" {}", crc->value);
    }
    facts += '\n';
  }
  return Sha256(facts);
}

bool IsMarkOf(const SaveMark& mark, const Save& save) {
  SaveMark now = MarkOfFiles(save);
  if (now.location() != mark.location() && !mark.digest().empty() && HaveEqualSizes(mark, now)) {
    if (const auto model = Model::Open(save); model.ok()) now.set_digest(DigestOf(**model));
  }
  return AreMarksOfOneSave(mark, now);
}

bool AreMarksOfOneSave(const SaveMark& a, const SaveMark& b) {
  if (a.location() != b.location())
    return !a.digest().empty() && a.digest() == b.digest() && HaveEqualSizes(a, b);
  return std::ranges::equal(a.files(), b.files(),
                            [](const SaveMark::File& one, const SaveMark::File& other) {
                              return one.name() == other.name() && one.size() == other.size() &&
                                     !one.version().empty() && one.version() == other.version();
                            });
}

}  // namespace ckptscope
