#include "core/model/locate.h"

#include <algorithm>
#include <deque>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "core/base/status.h"
#include "core/storage/folder_changes.h"

namespace ckptscope {
namespace {

absl::Status Refusal(const Address& address, std::string_view why) {
  return absl::NotFoundError(fmt::format("{} {}", address.text(), why));
}

// Fails if we can tell why the file does not open.
absl::Status DiagnoseFile(const Address& file) {
  const auto opened = OpenFile(file);
  if (opened.ok()) CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(**opened));
  return CheckNotOfUnreadFormat(file);
}

absl::Status ExplainFolder(const Address& folder, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(std::vector<Entry> entries, ListFolder(folder, work));
  // The largest file is the likeliest to hold the weights.
  std::ranges::stable_sort(entries, std::greater<>(), &Entry::size);
  constexpr size_t kMostDownloaded = 8;
  if (folder.is_remote()) entries.resize(std::min(entries.size(), kMostDownloaded));
  for (const Entry& entry : entries) CKPT_RETURN_IF_ERROR(DiagnoseFile(entry.address));
  return Refusal(folder, fmt::format("holds no {} checkpoint", ReadableFormatTitles("or")));
}

absl::Status ExplainNothingFound(const Address& address, const Work& work) {
  const absl::StatusOr<Entry> entry = Stat(address, work);
  if (absl::IsPermissionDenied(entry.status())) return entry.status();
  if (!entry.ok())
    return Refusal(address, "does not exist, and no checkpoint has it as its prefix");
  if (entry->kind == Entry::Kind::kFolder)
    return ExplainFolder(address.name().empty() ? address.parent() : address, work);
  CKPT_RETURN_IF_ERROR(OpenFile(address, work).status());
  CKPT_RETURN_IF_ERROR(DiagnoseFile(address));
  return Refusal(address, fmt::format("is not a {} checkpoint, or is one that was cut short",
                                      ReadableFormatTitles("or")));
}

// A stray file, such as a cache of features, must not hide a run of another format in the folder.
bool HasMoreSavesOfOtherFormat(const Address& folder, const Location& found, const Work& work) {
  const Save& first = found.saves.front();
  const Formats all = KnownFormats();
  const auto is_itself = [&](const Save& save) {
    return IsWithin(folder.path(), save.address.path());
  };
  if (first.format == all.front() || !IsFolder(folder) ||
      std::ranges::any_of(found.saves, is_itself))
    return false;
  const int64_t own = std::ssize(found.saves) == 1 && !IsWithin(folder.path(), found.folder.path())
                          ? 0
                          : std::ssize(found.saves);
  return std::any_of(std::ranges::find(all, first.format) + 1, all.end(), [&](const Format* other) {
    return other->saves_among != nullptr &&
           std::ssize(SavesIn(*other, folder, work).value_or(std::vector<Save>())) > own;
  });
}

// The storage then takes the files that are found for the folder's listing.
void TryKnownNames(const Address& address) {
  if (!address.is_remote() || HasListing(IsFolder(address) ? address : address.parent())) return;
  for (const Format* format : KnownFormats()) {
    const std::vector<Address> files =
        format->likely_files != nullptr ? format->likely_files(address) : std::vector<Address>();
    WillStat(files);
    for (const Address& file : files) IsThere(file);
  }
}

absl::StatusOr<Location> AskEachFormat(const Address& address, const Work& work) {
  // One format may be stopped by a folder that another does not need to read.
  absl::Status denied;
  for (const Format* format : KnownFormats()) {
    if (format->find == nullptr) continue;
    absl::StatusOr<std::optional<Location>> found = format->find(address, work);
    if (absl::IsPermissionDenied(found.status())) {
      denied.Update(found.status());
      continue;
    }
    CKPT_ASSIGN_OR_RETURN(std::optional<Location> location, std::move(found));
    if (!location || HasMoreSavesOfOtherFormat(address, *location, work)) continue;
    if (location->note.empty()) location->note = MessageOf(denied);
    return *std::move(location);
  }
  return denied.ok() ? ExplainNothingFound(address, work) : denied;
}

}  // namespace

absl::StatusOr<Location> Locate(const Address& address, const Work& work) {
  if (address.empty()) return absl::InvalidArgumentError("the path is empty");
  const JobScope job(work.stop);
  TryKnownNames(address);
  return job.Checked(AskEachFormat(address, work));
}

absl::StatusOr<Location> LocateAgain(const Location& old, const Work& work) {
  const Save& save = old.saves.at(old.chosen.value());
  absl::StatusOr<Location> run = Locate(old.folder / "", work);
  if (run.ok()) {
    if (const auto same = std::ranges::find(run->saves, save); same != run->saves.end()) {
      run->chosen = same - run->saves.begin();
      run->note.clear();
      return run;
    }
    run->note = save.address.text() + " is gone";
  }
  for (const Address& address : {save.address, save.indexes.front()}) {
    absl::StatusOr<Location> direct = Locate(address, work);
    if (direct.ok() && direct->chosen && direct->saves[*direct->chosen] == save) return direct;
  }
  return run;
}

absl::StatusOr<Location> WithCurrentSaves(Location location, const Work& work) {
  const Save open = location.saves.at(location.chosen.value());
  const auto is_of_other_run = [&](const Save& save) { return save.series != open.series; };
  const bool is_one_run = std::ranges::none_of(location.saves, is_of_other_run);
  CKPT_ASSIGN_OR_RETURN(location.saves, SavesBeside(*open.format, open.address, work));
  if (is_one_run) std::erase_if(location.saves, is_of_other_run);
  if (std::ranges::count(location.saves, open) == 0) {
    location.saves.push_back(open);
    SortSaves(location.saves);
  }
  location.chosen = std::ranges::find(location.saves, open) - location.saves.begin();
  return location;
}

absl::StatusOr<std::vector<Save>> SavesIn(const Format& format, const Address& folder,
                                          const Work& work) {
  const JobScope job(work.stop);
  CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(folder, work));
  return job.Checked(format.saves_among(entries, work));
}

absl::StatusOr<std::vector<Save>> SavesBeside(const Format& format, const Address& member,
                                              const Work& work) {
  if (!member.is_remote()) return SavesIn(format, member.parent(), work);
  const auto first_word = [](const Address& address) {
    const std::string name = address.name();
    return std::string(name.begin(), std::ranges::find_if_not(name, absl::ascii_isalpha));
  };
  const JobScope job(work.stop);
  CKPT_ASSIGN_OR_RETURN(std::vector<Entry> entries, ListFolder(member.parent(), work));
  std::erase_if(
      entries, [&](const Entry& entry) { return first_word(entry.address) != first_word(member); });
  return job.Checked(format.saves_among(entries, work));
}

absl::StatusOr<std::vector<Save>> SavesOfRun(const Save& member, const Work& work) {
  const JobScope job(work.stop);
  if (!HasListing(member.address.parent())) TryKnownNames(member.address);
  CKPT_ASSIGN_OR_RETURN(std::vector<Save> saves, SavesBeside(*member.format, member.address, work));
  std::erase_if(saves, [&](const Save& save) { return save.series != member.series; });
  // A listing goes by names, so it misses a save that was recognised by its content.
  if (saves.empty() && member.has_values && IsThere(member.indexes.front()))
    saves.push_back(member);
  return job.Checked<absl::StatusOr<std::vector<Save>>>(saves);
}

absl::StatusOr<SavesFound> SavesBelow(const Format& format, const Address& root, const Work& work) {
  constexpr int kDeepest = 3;
  // A remote folder costs a request, which counts as many entries.
  constexpr size_t kMostSearched = 50'000;
  const size_t cost_of_folder = root.is_remote() ? 500 : 0;
  SavesFound found;
  std::deque<std::pair<Address, int>> waiting = {{root, 0}};
  const auto search = [&](const Address& folder, int depth, size_t& seen) {
    CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(folder, work));
    seen += entries.size() + cost_of_folder;
    for (const Entry& entry : entries) {
      const bool is_hidden = entry.address.name().starts_with('.');
      if (depth < kDeepest && !is_hidden && entry.kind == Entry::Kind::kFolder)
        waiting.emplace_back(entry.address, depth + 1);
    }
    if (depth == 0) return absl::OkStatus();
    CKPT_ASSIGN_OR_RETURN(std::vector<Save> saves, format.saves_among(entries, work));
    std::ranges::move(saves, std::back_inserter(found.saves));
    return absl::OkStatus();
  };
  for (size_t seen = 0; !waiting.empty() && seen < kMostSearched; waiting.pop_front()) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    found.skipped.Update(search(waiting.front().first, waiting.front().second, seen));
  }
  if (found.saves.empty()) CKPT_RETURN_IF_ERROR(found.skipped);
  return found;
}

}  // namespace ckptscope
