#include "core/formats/pytorch/distributed.h"

#include <set>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/pytorch/contents.h"
#include "core/formats/pytorch/reader.h"
#include "core/model/folders/combined.h"
#include "core/storage/zip_archive.h"
#include "core/tensor/slice_index.h"

namespace ckptscope {
namespace {

class DistributedReader {
 public:
  using Node = Pickle::Node;

  DistributedReader(const Address& index, const Pickle& pickle, const Work& work)
      : index_(index), pickle_(pickle), work_(work), builder_("distributed PyTorch checkpoint") {
    const Node& places = pickle.Field(pickle.root(), "storage_data");
    for (size_t i = 0; i < places.entries.size(); i += 2) {
      const Node& chunk = pickle[places.entries[i]];
      places_[{pickle.Field(chunk, "fqn").text,
               SizesIn(pickle, pickle.Field(chunk, "offset")).value_or(Shape())}] =
          &pickle[places.entries[i + 1]];
    }
    const Node& paths = pickle.Field(pickle.root(), "planner_data");
    for (size_t i = 0; i < paths.entries.size(); i += 2)
      paths_[pickle[paths.entries[i]].text] = &pickle[paths.entries[i + 1]];
  }

  absl::StatusOr<std::shared_ptr<const Checkpoint>> Read() && {
    const Node& items = pickle_.Field(pickle_.root(), "state_dict_metadata");
    if (items.kind != Pickle::Kind::kDict) return Damaged("lists no tensors");
    std::set<std::string> keys;
    for (size_t i = 0; i < items.entries.size(); i += 2) {
      CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
      const std::string& name = pickle_[items.entries[i]].text;
      const Node& item = pickle_[items.entries[i + 1]];
      const std::string key = KeyOf(name);
      if (!keys.insert(key).second) return Damaged("lists " + Quoted(key) + " twice");
      if (pickle_.CalleeOf(item).ends_with("BytesStorageMetadata")) {
        AddValues(name, key);
      } else {
        CKPT_RETURN_IF_ERROR(AddTensor(name, key, item));
      }
    }
    return std::move(builder_).Finish();
  }

 private:
  absl::Status Damaged(const std::string& why) const {
    return FaultError(Fault::kDamagedIndex, index_.text() + ' ' + why);
  }

  // The flat name joins the path with dots, which names have too.
  std::string KeyOf(const std::string& name) const {
    const auto path = paths_.find(name);
    if (path == paths_.end()) return name;
    std::string key;
    for (const Pickle::Id id : path->second->items) {
      const Node& part = pickle_[id];
      if (key.size() < 4096)
        key += (key.empty() ? "" : "/") +
               (part.kind == Pickle::Kind::kInteger ? std::to_string(part.number) : part.text);
    }
    return key;
  }

  absl::StatusOr<TorchContainer> OpenChunk(const std::string& name, const Shape& offsets) {
    const auto place = places_.find({name, offsets});
    if (place == places_.end()) return Damaged("does not say where " + Quoted(name) + " is");
    const std::string& file_name = pickle_.Field(*place->second, "relative_path").text;
    if (file_name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
      return Damaged("names a file outside its folder");
    const auto [entry, is_new] = files_.try_emplace(file_name);
    absl::StatusOr<std::shared_ptr<const File>>& file = entry->second;
    if (is_new) file = OpenPartOfSave(index_.parent() / file_name, work_);
    if (is_new && !file.ok()) builder_.listing().problems.push_back(file.status());
    CKPT_RETURN_IF_ERROR(file.status());
    const ByteRange range{pickle_.Field(*place->second, "offset").number,
                          pickle_.Field(*place->second, "length").number};
    if (!range.FitsIn((*file)->size()))
      return FaultError(Fault::kTruncated, fmt::format("{} is truncated before the end of {}",
                                                       (*file)->path(), Quoted(name)));
    return TorchContainer::Open(PartOfFile(*file, range), work_);
  }

  void AddValues(const std::string& name, const std::string& key) {
    const absl::StatusOr<TorchContainer> chunk = OpenChunk(name, {});
    if (!chunk.ok()) return;
    if (auto contents = PickleContents::Of(chunk->pickle, key, index_.text()); contents.ok())
      std::ranges::move(contents->values, std::back_inserter(builder_.listing().values));
  }

  absl::Status AddTensor(const std::string& name, const std::string& key, const Node& item) {
    const std::optional<Shape> shape = SizesIn(pickle_, pickle_.Field(item, "size"));
    const Node& properties = pickle_.Field(item, "properties");
    const Node& in_tuple = pickle_.Item(pickle_[properties.state], 0);
    const DType dtype = DTypeOfGlobal(
        in_tuple.text.empty() ? pickle_.Field(properties, "dtype").text : in_tuple.text);
    if (!shape || !IsValidShape(*shape))
      return Damaged("gives " + Quoted(name) + " an impossible shape");
    builder_.AddTensor(key, dtype, *shape);
    for (const Pickle::Id id : pickle_.Field(item, "chunks").items) {
      const Shape offsets =
          SizesIn(pickle_, pickle_.Field(pickle_[id], "offsets")).value_or(Shape());
      const Shape sizes = SizesIn(pickle_, pickle_.Field(pickle_[id], "sizes")).value_or(Shape());
      Box box;
      for (size_t axis = 0; axis < std::min(offsets.size(), sizes.size()); ++axis)
        box.push_back({offsets[axis], sizes[axis]});
      if (box.size() != shape->size() || !FitsIn(box, *shape) || ++chunks_ > places_.size() + 1000)
        return Damaged("gives " + Quoted(name) + " an impossible chunk");
      if (ElementCount(box) > 0) AddChunk(OpenChunk(name, offsets), dtype, sizes, box);
    }
    if (AnyOverlap(builder_.listing().tensors.back().slices))
      return Damaged("gives " + Quoted(name) + " chunks that overlap");
    return absl::OkStatus();
  }

  void AddChunk(const absl::StatusOr<TorchContainer>& chunk, DType dtype, const Shape& sizes,
                const Box& box) {
    const std::optional<PickledTensor> tensor =
        chunk.ok() ? TensorOf(chunk->pickle, chunk->pickle.root()) : std::nullopt;
    if (!tensor || tensor->dtype != dtype || tensor->array.shape != sizes) {
      builder_.AddLostSlice(
          box, chunk.ok() ? Damaged("does not agree with a chunk in its files") : chunk.status());
      return;
    }
    builder_.ForgetStorages();
    builder_.AddSlice(box, *chunk, *tensor, index_.parent().text());
  }

  const Address& index_;
  const Pickle& pickle_;
  const Work& work_;
  TorchCheckpointBuilder builder_;
  std::map<std::pair<std::string_view, Shape>, const Node*> places_;
  std::map<std::string_view, const Node*> paths_;
  std::map<std::string, absl::StatusOr<std::shared_ptr<const File>>> files_;
  size_t chunks_ = 0;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenDistributed(const Address& index,
                                                                  const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const std::shared_ptr<const File> file, OpenPartOfSave(index, work));
  FileCursor cursor(*file, {0, file->size()});
  CKPT_ASSIGN_OR_RETURN(const Pickle pickle, Pickle::Read(cursor, file->path(), work));
  return DistributedReader(index, pickle, work).Read();
}

}  // namespace ckptscope
