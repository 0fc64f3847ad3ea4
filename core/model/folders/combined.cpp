#include "core/model/folders/combined.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

class CombinedCheckpoint final : public Checkpoint {
 public:
  CombinedCheckpoint(Listing listing, std::vector<Origin> sources)
      : Checkpoint(std::move(listing)), sources_(std::move(sources)) {}

  absl::Status VerifyChecksum(SliceRef slice, const Checksum& read) const override {
    return IsLost(slice) ? Loss(slice) : Home(slice).VerifyChecksum(Inner(slice), read);
  }
  std::optional<ChecksumValue> StoredChecksum(SliceRef slice) const override {
    return IsLost(slice) ? std::nullopt : Home(slice).StoredChecksum(Inner(slice));
  }
  absl::Status VerifyEncoded(SliceRef slice) const override {
    return IsLost(slice) ? Loss(slice) : Home(slice).VerifyEncoded(Inner(slice));
  }
  absl::Status ReadOpaque(SliceRef slice, ByteSink sink) const override {
    return IsLost(slice) ? Loss(slice) : Home(slice).ReadOpaque(Inner(slice), sink);
  }

  FileRange PlaceOf(SliceRef slice) const override {
    return IsLost(slice) ? FileRange() : Home(slice).PlaceOf(Inner(slice));
  }
  const FormatData* FormatDataOf(TensorId tensor) const override {
    return IsLost({tensor}) ? nullptr : Home({tensor}).FormatDataOf(Inner({tensor}).tensor);
  }

 private:
  bool IsLost(SliceRef slice) const {
    return sources_[IndexOf(slice.tensor)].checkpoint == nullptr;
  }
  absl::Status Loss(SliceRef slice) const { return tensor(slice.tensor).problem; }
  const Checkpoint& Home(SliceRef slice) const {
    return *sources_[IndexOf(slice.tensor)].checkpoint;
  }
  SliceRef Inner(SliceRef slice) const {
    return {sources_[IndexOf(slice.tensor)].tensor, slice.slice};
  }

  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* crc) const override {
    return IsLost(slice) ? Loss(slice) : Home(slice).ReadElements(Inner(slice), first, out, crc);
  }

  std::vector<Origin> sources_;  // The listing's parts keep them alive.
};

struct KeyInPart {
  size_t part = 0;
  std::optional<TensorId> tensor;  // None if the part does not have it.
};

void AddOnce(auto& all, const auto& more) {
  for (const auto& item : more) {
    if (std::ranges::count(all, item) == 0) all.push_back(item);
  }
}

// Adds all but the tensors of a part.
void AddFactsOf(const SavePart& part, Listing& listing) {
  if (!part.checkpoint.ok()) {
    listing.problems.push_back(part.checkpoint.status());
    listing.is_complete = listing.is_complete && !part.promised_keys.empty();
    return;
  }
  const Listing& own = (*part.checkpoint)->listing();
  listing.parts.push_back({part.address.name(), *part.checkpoint, part.root});
  listing.problems.insert(listing.problems.end(), own.problems.begin(), own.problems.end());
  listing.values.insert(listing.values.end(), own.values.begin(), own.values.end());
  AddOnce(listing.foreign_globals, own.foreign_globals);
  std::set<std::string> known;
  for (const PlainValue& item : listing.metadata) known.insert(item.key);
  std::ranges::copy_if(own.metadata, std::back_inserter(listing.metadata),
                       [&](const PlainValue& item) { return !known.contains(item.key); });
  listing.is_complete = listing.is_complete && own.is_complete;
  listing.has_checksums = listing.has_checksums && own.has_checksums;
}

std::map<std::string_view, KeyInPart> KeysOf(std::span<const SavePart> parts, Listing& listing) {
  std::map<std::string_view, KeyInPart> keys;
  bool has_repeat = false;
  for (size_t part = 0; part < parts.size(); ++part) {
    if (!parts[part].checkpoint.ok()) continue;
    const std::span<const TensorInfo> tensors = (*parts[part].checkpoint)->tensors();
    for (size_t i = 0; i < tensors.size(); ++i) {
      const auto [entry, is_new] = keys.try_emplace(tensors[i].key);
      if (!is_new && !std::exchange(has_repeat, true))
        listing.problems.push_back(FaultError(
            Fault::kDamagedIndex,
            fmt::format("{} is in both {} and {}; where shards repeat a name, the last is shown",
                        Quoted(entry->first), parts[entry->second.part].address.text(),
                        parts[part].address.text())));
      entry->second = {part, TensorAt(i)};
    }
  }
  for (size_t part = 0; part < parts.size(); ++part) {
    int64_t absent = 0;
    for (const std::string& key : parts[part].promised_keys)
      absent += keys.try_emplace(key, KeyInPart{part}).second ? 1 : 0;
    if (absent > 0 && parts[part].checkpoint.ok())
      listing.problems.push_back(
          FaultError(Fault::kDamagedIndex,
                     fmt::format("{} lacks {} that the index puts there",
                                 parts[part].address.text(), Counted(absent, "tensor"))));
  }
  return keys;
}

// Orders and ties refer to the part, so they are moved to the whole.
void AddObjectFacts(std::span<const Origin> sources, std::span<const SavePart> parts,
                    Listing& listing) {
  std::map<const Checkpoint*, int64_t> rank_of;
  for (const SavePart& part : parts) {
    if (part.checkpoint.ok()) rank_of.emplace(part.checkpoint->get(), rank_of.size());
  }
  if (std::ranges::all_of(rank_of,
                          [](const auto& each) { return each.first->listing().objects.empty(); }))
    return;
  for (const auto& [home, tensor] : sources) {
    ObjectFacts& facts = listing.objects.emplace_back(ObjectFacts{.order = -1});
    if (home == nullptr || home->listing().objects.empty()) continue;
    facts = home->listing().objects[IndexOf(tensor)];
    facts.order += rank_of[home] << 32;
    if (facts.tied_to)
      facts.tied_to =
          TensorAt(std::ranges::lower_bound(listing.tensors, home->tensor(*facts.tied_to).key, {},
                                            &TensorInfo::key) -
                   listing.tensors.begin());
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Checkpoint>> CombineParts(std::string format,
                                                               std::vector<SavePart> parts) {
  const auto says_something = [](const SavePart& part) {
    return part.checkpoint.ok() || !part.promised_keys.empty();
  };
  if (std::ranges::none_of(parts, says_something) ||
      (parts.size() == 1 && parts.front().promised_keys.empty()))
    return parts.front().checkpoint;
  Listing listing{.format = std::move(format), .has_checksums = true};
  for (const SavePart& part : parts) AddFactsOf(part, listing);
  std::vector<Origin> sources;
  for (const auto& [key, place] : KeysOf(parts, listing)) {
    const SavePart& part = parts[place.part];
    if (place.tensor) {
      listing.tensors.push_back((*part.checkpoint)->tensor(*place.tensor));
      sources.push_back({part.checkpoint->get(), *place.tensor});
      continue;
    }
    absl::Status why = part.checkpoint.status();
    why.Update(FaultError(Fault::kDamagedIndex,
                          fmt::format("the index puts {} in {}, which does not hold it",
                                      Quoted(key), part.address.text())));
    listing.tensors.push_back({.key = std::string(key), .slices = {Box()}, .problem = why});
    sources.emplace_back();
  }
  AddObjectFacts(sources, parts, listing);
  return std::make_shared<CombinedCheckpoint>(std::move(listing), std::move(sources));
}

absl::StatusOr<std::shared_ptr<const File>> OpenPartOfSave(const Address& address,
                                                           const Work& work) {
  absl::StatusOr<std::shared_ptr<const File>> file = OpenFile(address, work);
  if (absl::IsNotFound(file.status()))
    return FaultError(Fault::kMissingShard, address.text() + " is missing");
  if (file.ok()) CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(**file));
  return file;
}

}  // namespace ckptscope
