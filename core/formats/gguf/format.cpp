#include "core/formats/gguf/format.h"

#include <set>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/gguf/describe.h"
#include "core/formats/gguf/reader.h"
#include "core/model/folders/combined.h"
#include "core/model/folders/model_locate.h"
#include "core/model/names/dotted_names.h"

namespace ckptscope {
namespace {

// A file named like "M-00002-of-00003.gguf" stands for all the parts.
Save GgufSaveOf(const Address& file) {
  constexpr std::string_view kForm = "-00000-of-00000.gguf";
  const std::string name = file.name();
  const std::string ending = name.substr(name.size() - std::min(name.size(), kForm.size()));
  std::vector<Address> parts;
  if (int count = 0; ending.size() == kForm.size() && ending.substr(6, 4) == "-of-" &&
                     ending.ends_with(".gguf") && absl::SimpleAtoi(ending.substr(10, 5), &count) &&
                     count <= 10'000) {
    for (int part = 1; part <= count; ++part)
      parts.push_back(file.parent() / fmt::format("{}-{:05}{}",
                                                  name.substr(0, name.size() - kForm.size()), part,
                                                  ending.substr(6)));
  }
  if (std::ranges::count(parts, file) == 0) parts = {file};
  Save save{.format = &GgufFormat(), .address = parts.front(), .indexes = parts, .files = parts};
  // The digits in "Q4_0" number no run, but those in "step-500" do.
  const std::string stem = (file.parent() / file.path().stem().native()).text();
  if (parts.size() == 1) save.NumberBy(stem);
  if (!save.number || !(save.series.ends_with('-') || save.series.ends_with("step") ||
                        save.series.ends_with("step_"))) {
    save.series = save.address.text();
    save.number.reset();
  }
  return save;
}

absl::StatusOr<std::vector<Save>> GgufSavesAmong(std::span<const Entry> entries,
                                                 const Work& /*work*/) {
  std::vector<Save> saves;
  std::set<Address> seen;
  for (const Entry& entry : entries) {
    const std::string name = entry.address.name();
    if (entry.kind != Entry::Kind::kFile || !name.ends_with(".gguf") || name.starts_with("._"))
      continue;
    if (Save save = GgufSaveOf(entry.address); seen.insert(save.address).second)
      saves.push_back(std::move(save));
  }
  SortSaves(saves);
  return saves;
}

absl::StatusOr<std::optional<Location>> FindGguf(const Address& address, const Work& work) {
  if (IsFolder(address))
    return LocateSavesIn(GgufFormat(), address.name().empty() ? address.parent() : address, work);
  const Format* by_content = RecognizeFile(address);
  if (by_content != nullptr ? by_content != &GgufFormat()
                            : !address.name().ends_with(".gguf") || !IsThere(address))
    return std::nullopt;
  return WithRestOfRun(GgufSaveOf(address), work);
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenGguf(const Save& save, const Work& work) {
  std::vector<SavePart> parts;
  for (const Address& address : save.indexes) {
    const absl::StatusOr<std::shared_ptr<const File>> file = OpenPartOfSave(address, work);
    parts.push_back({address, file.ok() ? OpenGgufFile(*file, work) : file.status()});
  }
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  return CombineParts("GGUF, " + Counted(std::ssize(save.indexes), "part"), std::move(parts));
}

}  // namespace

const Format& GgufFormat() {
  static constexpr auto kPatterns = std::to_array<std::string_view>({"*.gguf"});
  static const Format kFormat{
      .title = "GGUF",
      .file_patterns = kPatterns,
      .recognizes = [](std::string_view /*name*/,
                       std::string_view head) { return head.starts_with("GGUF"); },
      .find = FindGguf,
      .saves_among = GgufSavesAmong,
      .open = OpenGguf,
      .describe = [](const Save&, const Checkpoint& checkpoint,
                     const std::shared_ptr<const FormatData>&) { return DescribeGguf(checkpoint); },
      .path_of = PathOfDottedName};
  return kFormat;
}

}  // namespace ckptscope
