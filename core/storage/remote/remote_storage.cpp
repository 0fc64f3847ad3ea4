#include "core/storage/remote/remote_storage.h"

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "core/storage/remote/storages.h"

namespace ckptscope {
namespace {

using Listed = absl::StatusOr<std::vector<Entry>>;

// What one job has learnt.
struct RemoteNotes {
  std::mutex mutex;
  std::map<Address, absl::StatusOr<Entry>> entries;
  std::map<Address, Listed> listings;
  std::map<Address, std::map<Address, Entry>> found_by_name;  // By their folder.
  std::map<Address, std::shared_ptr<const File>> files;

  bool HasListing(const Address& folder) const {
    const auto found = listings.find(folder);
    return found != listings.end() && found->second.ok();
  }

  void AddFoundByName(Entry entry) {
    while (!entry.address.below_root().empty()) {
      const Address folder = entry.address.parent();
      found_by_name[folder][entry.address] = entry;
      entry = {.address = folder, .kind = Entry::Kind::kFolder, .identity = folder.text()};
      if (const auto known = entries.find(folder); known == entries.end() || !known->second.ok())
        entries.insert_or_assign(folder, entry);
    }
  }
};

Address WithoutLastSlash(const Address& address) {
  return address.name().empty() && address.parent() != address ? address.parent() : address;
}

bool IsAnswer(const absl::Status& status) {
  return status.ok() || absl::IsNotFound(status) || absl::IsPermissionDenied(status);
}

absl::Status CheckMayAsk(const Address& address, const JobScope& job) {
  if (MayConnectTo(address)) return job->failure();
  return job->Fail(absl::FailedPreconditionError(fmt::format(
      "a file names {}, and ckptscope connects only to a server that you name; to allow it, open "
      "{} once in the window, or give ckpt the option --allow {}",
      address.text(), address.root(), address.root())));
}

class Unknown final : public RemoteStorage {
  static absl::Status Refusal(const Address& address) {
    return absl::UnimplementedError(
        address.text() +
        " is not an address that ckptscope reads; it reads http, https, s3, gs, hf and ssh");
  }
  absl::StatusOr<Entry> AskEntry(const Address& address,
                                 const std::stop_token& /*stop*/) const override {
    return Refusal(address);
  }
  Listed AskListing(const Address& folder, const std::stop_token& /*stop*/) const override {
    return Refusal(folder);
  }
  RangeFetcher FetcherOf(const Entry& /*file*/) const override { return {}; }
};

}  // namespace

absl::StatusOr<Entry> RemoteStorage::Stat(const Address& address, const Work& work) const {
  const JobScope job(work.stop);
  CKPT_RETURN_IF_ERROR(CheckMayAsk(address, job));
  const Address plain = WithoutLastSlash(address);
  auto& notes = job->notes<RemoteNotes>();
  std::unique_lock lock(notes.mutex);
  const auto known = notes.entries.find(plain);
  if (known == notes.entries.end() && notes.HasListing(plain.parent())) return IsNotThere(plain);
  // A web server's listing has only names.
  const bool is_enough =
      known != notes.entries.end() && (!known->second.ok() || !known->second->identity.empty());
  if (is_enough) return known->second;

  const bool is_listed = known != notes.entries.end();
  lock.unlock();
  absl::StatusOr<Entry> entry = AskEntry(plain, job->stop());
  // Many servers refuse a name that they do not have, but this one is there.
  if (!IsAnswer(entry.status()) || (is_listed && absl::IsPermissionDenied(entry.status())))
    return job->Fail(entry.status());
  lock.lock();
  if (entry.ok()) {
    entry->identity = plain.text();
    notes.AddFoundByName(*entry);
  }
  notes.entries.insert_or_assign(plain, entry);
  return entry;
}

absl::StatusOr<std::vector<Entry>> RemoteStorage::List(const Address& folder,
                                                       const Work& work) const {
  const JobScope job(work.stop);
  CKPT_RETURN_IF_ERROR(CheckMayAsk(folder, job));
  const Address plain = WithoutLastSlash(folder);
  auto& notes = job->notes<RemoteNotes>();
  std::unique_lock lock(notes.mutex);
  if (!notes.listings.contains(plain)) {
    lock.unlock();
    const Listed listed = AskListing(plain, job->stop());
    if (!IsAnswer(listed.status())) return job->Fail(listed.status());
    lock.lock();
    notes.listings.emplace(plain, listed);
    if (listed.ok()) {
      notes.AddFoundByName(
          {.address = plain, .kind = Entry::Kind::kFolder, .identity = plain.text()});
      notes.entries.try_emplace(
          plain, Entry{.address = plain, .kind = Entry::Kind::kFolder, .identity = plain.text()});
    }
    for (Entry entry : listed.value_or(std::vector<Entry>())) {
      if (entry.kind != Entry::Kind::kFile || !entry.version.empty())
        entry.identity = entry.address.text();
      notes.entries.try_emplace(entry.address, entry);
    }
  }
  if (notes.HasListing(plain) || !notes.found_by_name.contains(plain))
    return notes.listings.at(plain);
  std::vector<Entry> found;
  for (const auto& [address, entry] : notes.found_by_name.at(plain)) found.push_back(entry);
  return found;
}

absl::StatusOr<std::shared_ptr<const File>> RemoteStorage::Open(const Address& address,
                                                                const Work& work) const {
  const JobScope job(work.stop);
  const absl::StatusOr<Entry> entry = Stat(address, work);
  if (!entry.ok())
    return absl::IsNotFound(entry.status()) ? entry.status() : job->Fail(entry.status());
  if (entry->kind != Entry::Kind::kFile)
    return absl::FailedPreconditionError(address.text() + " is not a regular file");
  auto& notes = job->notes<RemoteNotes>();
  const std::scoped_lock lock(notes.mutex);
  std::shared_ptr<const File>& file = notes.files[entry->address];
  if (!file) file = std::make_shared<const RemoteFile>(RemoteSource{*entry, FetcherOf(*entry)});
  return file;
}

absl::Status IsNotThere(const Address& address) {
  return absl::NotFoundError(address.text() + " does not exist");
}

bool IsNameOfChild(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

bool HasListing(const Address& folder) {
  const JobScope job;
  if (!folder.is_remote() || !ListFolder(folder).ok()) return !folder.is_remote();
  auto& notes = job->notes<RemoteNotes>();
  const std::scoped_lock lock(notes.mutex);
  return notes.HasListing(WithoutLastSlash(folder));
}

void WillStat(std::span<const Address> addresses) {
  constexpr size_t kAtOnce = 64;
  if (addresses.size() < 2 || !addresses.front().is_web()) return;
  // One listing says which files are absent, and a bucket's also gives the versions of the others.
  const Address folder = addresses.front().parent();
  if (addresses.size() > kAtOnce && addresses.back().parent() == folder)
    ListFolder(folder).IgnoreError();
  std::atomic<size_t> next = 0;
  const auto ask = [&, job = JobScope::Current()] {
    const JobScope scope(job);
    for (size_t i = next++; i < addresses.size(); i = next++) Stat(addresses[i]).IgnoreError();
  };
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(kAtOnce, addresses.size())) threads.emplace_back(ask);
}

const Storage& UnknownStorage() {
  static const Unknown kUnknown;
  return kUnknown;
}

}  // namespace ckptscope
