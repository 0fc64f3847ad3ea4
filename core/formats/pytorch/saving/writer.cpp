#include "core/formats/pytorch/saving/writer.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/pytorch/container.h"
#include "core/formats/pytorch/reader.h"
#include "core/formats/pytorch/saving/pickle_editor.h"
#include "core/formats/pytorch/saving/pickler.h"
#include "core/model/inventory.h"
#include "core/output/tensor_stream.h"
#include "core/storage/zip_writer.h"
#include "core/tensor/elements.h"

namespace ckptscope {
namespace {

class TorchFileWriter {
 public:
  using Id = Pickle::Id;

  TorchFileWriter(const TensorFile& contents, TorchContainer container,
                  std::vector<std::string>& notes, const Work& work)
      : file_(contents),
        checkpoint_(contents.checkpoint),
        original_(*contents.request.original),
        record_(*contents.request.record),
        container_(std::move(container)),
        pickle_(container_.pickle),
        make_(pickle_),
        notes_(notes),
        work_(work) {}

  absl::Status Write(NewFile& out) {
    const std::string path = out.path();
    ModernizeDicts(pickle_);
    CKPT_ASSIGN_OR_RETURN(const PickleContents old,
                          PickleContents::Of(pickle_, file_.root, path, true));
    CKPT_RETURN_IF_ERROR(Edit(old));
    CKPT_RETURN_IF_ERROR(CheckKeys(path));
    const std::vector<StorageId> storages = NumberStorages();
    const absl::StatusOr<Pickled> pickled = WritePickle(pickle_);
    if (!pickled.ok()) return WithContext(pickled.status(), original_.save().address.text());

    ZipWriter zip(out);
    CKPT_RETURN_IF_ERROR(zip.Add("archive/data.pkl", pickled->bytes));
    std::set<size_t> written;
    for (const Id id : pickled->persistent) {
      const std::optional<StorageId> storage = StorageIdOf(pickle_, pickle_[id]);
      if (!storage)
        return absl::InvalidArgumentError(original_.save().address.text() +
                                          " refers to data of a kind that ckptscope does not know");
      if (const size_t number = std::stoul(storage->key); written.insert(number).second)
        CKPT_RETURN_IF_ERROR(
            WriteStorage("archive/data/" + storage->key, storages[number], zip, out));
    }
    CKPT_RETURN_IF_ERROR(zip.Add("archive/byteorder", container_.is_big_endian ? "big" : "little"));
    CKPT_RETURN_IF_ERROR(zip.Add("archive/version", "3\n"));
    return zip.Finish();
  }

 private:
  std::optional<TensorId> PlaceOf(TensorId tensor) const {
    return record_.PlaceOf(checkpoint_.tensor(tensor).key);
  }

  bool IsUntouched(TensorId tensor) const {
    const std::optional<TensorId> place = PlaceOf(tensor);
    return place && checkpoint_.OriginsOf(tensor) == original_.stored().OriginsOf(*place);
  }

  // Tensors share a storage if they were tied and still have the same values.
  const std::string& StorageFor(TensorId tensor) {
    const std::optional<TensorId> place = PlaceOf(tensor);
    const std::vector<Origin> identity =
        place ? std::vector<Origin>{{nullptr, original_.TiedTo(*place).value_or(*place)},
                                    IsUntouched(tensor) ? Origin()
                                                        : checkpoint_.OriginsOf(tensor).front()}
              : std::vector<Origin>{{&checkpoint_, tensor}};
    const auto [entry, is_new] =
        storage_keys_.try_emplace(identity, fmt::format("new {}", new_storages_.size()));
    if (is_new) new_storages_[entry->second] = tensor;
    return entry->second;
  }

  absl::StatusOr<Id> NodeFor(TensorId tensor, const PickledTensor* was = nullptr, Id like = 0) {
    const TensorInfo& info = checkpoint_.tensor(tensor);
    if (!HoldsInTorch(info.dtype) || ValidUtf8(info.key) != info.key ||
        (info.dtype == DType::kFloat4E2M1Fn && (info.shape.empty() || info.shape.back() % 2 != 0)))
      return absl::InvalidArgumentError(fmt::format("PyTorch cannot hold {}, which is {} {}",
                                                    Quoted(info.key), info.TypeName(),
                                                    FormatShape(info.shape)));
    const bool was_array = was != nullptr && was->bytes != nullptr;
    if (was_array && !NumpyCodeOf(info.dtype).empty() &&
        StreamedSize(info) < Pickle::kLargest / 4) {
      std::string bytes;
      const auto append = [&](std::string_view more) {
        bytes += more;
        return absl::OkStatus();
      };
      CKPT_RETURN_IF_ERROR(
          StreamTensor(checkpoint_, tensor, ChecksumKind::kNone, append, work_).status());
      return make_.NumpyArray(info, bytes);
    }
    if (was_array)
      notes_.push_back(fmt::format("The NumPy array {} becomes a tensor.", Printable(info.key)));
    Id& node = new_nodes_[{StorageFor(tensor), like}];
    if (node == 0) node = make_.Tensor(info, StorageFor(tensor), like);
    return node;
  }

  // A legacy file may view a part of a storage, which a zip file cannot.
  bool HasViewsOfStorages() const {
    return std::ranges::any_of(pickle_.nodes(), [&](const Pickle::Node& node) {
      const std::optional<StorageId> storage = StorageIdOf(pickle_, node);
      return storage && storage->first != 0;
    });
  }

  PlainValue Current(PlainValue value) const {
    if (record_.values.contains(value.key)) value.text = record_.values.at(value.key);
    return value;
  }

  // Returns the tensors that have no place in the pickle.
  absl::StatusOr<std::vector<TensorId>> EditTensors(const PickleContents& old,
                                                    PickleEditor& editor) {
    std::map<std::string_view, TensorId> by_old_key;
    for (const TensorId tensor : file_.tensors) {
      if (const auto place = PlaceOf(tensor))
        by_old_key[original_.stored().tensor(*place).key] = tensor;
    }
    const bool keeps_storages = !HasViewsOfStorages();
    std::set<TensorId> placed;
    std::map<size_t, std::string> renamed;
    std::set<size_t> dropped;
    for (size_t i = 0; i < old.tensors.size(); ++i) {
      const auto& [key, was] = old.tensors[i];
      const PicklePlace& place = old.tensor_places[i];
      const auto found = by_old_key.find(key);
      if (found == by_old_key.end()) {
        // None keeps the positions in a list, and is how a module lacks a parameter.
        place.is_item || place.is_member ? editor.Replace(place, 0) : editor.Remove(place);
        dropped.insert(i);
        continue;
      }
      const TensorId tensor = *placed.insert(found->second).first;
      if (checkpoint_.tensor(tensor).key != key) renamed[i] = checkpoint_.tensor(tensor).key;
      if (keeps_storages && IsUntouched(tensor)) continue;
      CKPT_ASSIGN_OR_RETURN(const Id node, NodeFor(tensor, &was, place.node));
      editor.Replace(place, node);
    }
    editor.Rename(renamed, dropped);
    std::vector<TensorId> added = file_.tensors;
    std::erase_if(added, [&](TensorId tensor) { return placed.contains(tensor); });
    return added;
  }

  absl::Status Edit(const PickleContents& old) {
    const bool is_new = pickle_.root_id() == 0;
    PickleEditor editor(pickle_, old, file_.root);
    for (const PlainValue& value : old.values) {
      if (!record_.values.contains(value.key)) continue;
      const auto place = old.other_places.find(value.key);
      if (place == old.other_places.end())
        return absl::InvalidArgumentError(Quoted(value.key) +
                                          " is part of a tensor, and cannot be set");
      editor.Replace(place->second, make_.Value(Current(value), place->second.node));
    }
    CKPT_ASSIGN_OR_RETURN(const std::vector<TensorId> added, EditTensors(old, editor));
    for (const std::string& key : record_.removed) {
      if (old.other_places.contains(key)) editor.Remove(old.other_places.at(key));
    }
    // A file that is built from keys gets the dicts that held the original's values.
    const std::vector<PlainValue>& values = original_.stored().listing().values;
    const bool rebuilds = is_new && !values.empty() && !file_.has_side_files &&
                          file_.tensors.size() == checkpoint_.tensors().size();
    for (const TensorId tensor : added) {
      CKPT_ASSIGN_OR_RETURN(const Id node, NodeFor(tensor));
      editor.Insert(checkpoint_.tensor(tensor).key, node, rebuilds);
    }
    for (size_t i = 0; rebuilds && i < values.size(); ++i) {
      if (!record_.IsRemoved(values[i].key))
        editor.Insert(values[i].key, make_.Value(Current(values[i])), true);
    }
    if (rebuilds) editor.RestoreListsAndIds();
    if (is_new && !values.empty() && !file_.has_side_files)
      notes_.emplace_back(rebuilds ? "The file is built from the tensors, numbers and texts alone. "
                                     "Tuples become lists, and None and other objects are left out."
                                   : "Shards are flat dicts of tensors, so the numbers and texts "
                                     "are left out, such as an optimizer's settings.");
    editor.Finish();
    return absl::OkStatus();
  }

  // Not every key can be spelled in every pickle, so the result is listed again.
  absl::Status CheckKeys(const std::string& path) const {
    CKPT_ASSIGN_OR_RETURN(const PickleContents now, PickleContents::Of(pickle_, file_.root, path));
    std::set<std::string_view> keys;
    for (const auto& [key, tensor] : now.tensors) keys.insert(key);
    for (const TensorId tensor : file_.tensors) {
      const std::string& key = checkpoint_.tensor(tensor).key;
      if (keys.erase(key) == 0)
        return absl::InvalidArgumentError(
            fmt::format("{} has no place for the key {}, as when it is a whole module rather than "
                        "a state dict; save it as .safetensors",
                        original_.save().address.text(), Quoted(key)));
    }
    if (keys.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        fmt::format("{} cannot lose the key {}, whose dict is shared; save it as .safetensors",
                    original_.save().address.text(), Quoted(*keys.begin())));
  }

  // Gives every persistent id the form of a zip file, with a number as its key. Returns the old ids
  // by that number.
  std::vector<StorageId> NumberStorages() {
    std::vector<StorageId> storages;
    std::map<std::string, size_t> numbers;
    for (Id id = 0, count = static_cast<Id>(pickle_.nodes().size()); id < count; ++id) {
      if (pickle_[id].kind != Pickle::Kind::kPersistent) continue;
      // A legacy file stores a module's class with its source.
      if (pickle_.Argument(pickle_[id], 0).text == "module")
        pickle_.At(id) = Pickle::Node(pickle_.Argument(pickle_[id], 1));
      const std::optional<StorageId> storage = StorageIdOf(pickle_, pickle_[id]);
      if (!storage) continue;
      const auto [number, is_new] = numbers.try_emplace(storage->key, storages.size());
      if (is_new) storages.push_back(*storage);
      std::vector<Id> parts = pickle_[pickle_[id].arguments].items;
      parts.resize(5);
      parts[2] = make_.Text(std::to_string(number->second));
      const Id identity = make_.Tuple(std::move(parts));
      pickle_.At(id).arguments = identity;
    }
    return storages;
  }

  absl::Status WriteStorage(const std::string& name, const StorageId& storage, ZipWriter& zip,
                            NewFile& out) const {
    if (const auto added = new_storages_.find(storage.key); added != new_storages_.end()) {
      return zip.Add(name, storage.bytes, [&] { return WriteValues(added->second, out); });
    }
    const auto kept = container_.storages.find(storage.key);
    if (kept == container_.storages.end() || kept->second.bytes->size() != storage.bytes)
      return FaultError(
          Fault::kTruncated,
          original_.save().address.text() +
              " lacks some of the data that its pickle refers to; save it as .safetensors");
    return zip.Add(name, *kept->second.bytes, kept->second.crc, work_);
  }

  absl::StatusOr<uint32_t> WriteValues(TensorId tensor, NewFile& out) const {
    Checksum of_swapped;
    const auto append = [&](std::string_view bytes) {
      if (!container_.is_big_endian) return out.Append(bytes);
      std::string swapped(bytes);
      SwapByteOrder(checkpoint_.tensor(tensor).dtype, std::as_writable_bytes(std::span(swapped)));
      of_swapped.Add(ChecksumKind::kCrc32, std::as_bytes(std::span(swapped)));
      return out.Append(swapped);
    };
    CKPT_ASSIGN_OR_RETURN(const Checksum crc,
                          StreamTensor(checkpoint_, tensor, ChecksumKind::kCrc32, append, work_));
    return (container_.is_big_endian ? of_swapped : crc).value();
  }

  const TensorFile& file_;
  const Checkpoint& checkpoint_;
  const Model& original_;
  const EditRecord& record_;
  TorchContainer container_;
  Pickle& pickle_;
  NodeMaker make_;
  std::map<std::vector<Origin>, std::string> storage_keys_;
  std::map<std::string, TensorId> new_storages_;  // By their keys.
  std::map<std::pair<std::string, Id>, Id>
      new_nodes_;  // By their storage, and the node that they replace.
  std::vector<std::string>& notes_;
  const Work& work_;
};

}  // namespace

bool HoldsInTorch(DType dtype) {
  return IsNumeric(dtype) && dtype != DType::kInt4 && dtype != DType::kUInt4 &&
         dtype != DType::kFloat8E4M3B11Fnuz;
}

absl::Status WriteTorchFile(const TensorFile& contents, NewFile& file,
                            std::vector<std::string>& notes, const Work& work) {
  TorchContainer container;
  if (const auto* source = contents.pattern != nullptr ? dynamic_cast<const TorchSource*>(
                                                             contents.pattern->listing().data.get())
                                                       : nullptr) {
    CKPT_ASSIGN_OR_RETURN(container, TorchContainer::Open(source->file, work));
  }
  return TorchFileWriter(contents, std::move(container), notes, work).Write(file);
}

}  // namespace ckptscope
