#include "core/formats/pytorch/reader.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/pytorch/contents.h"
#include "core/model/folders/combined.h"
#include "core/model/format.h"
#include "core/storage/zip_archive.h"
#include "core/tensor/elements.h"

namespace ckptscope {

struct TorchCheckpointBuilder::Storage {
  TorchContainer::Storage stored;
  Once<absl::Status> verdict;  // On its checksum, once a view of a part of it has asked.
};

struct TorchCheckpointBuilder::View {
  std::shared_ptr<Storage> storage;  // Null if the slice is lost.
  StridedArray array;
  bool is_big_endian = false;
  bool is_conjugated = false;
  bool is_negated = false;
  // Reading it in order reads exactly its storage, so its checksum comes for free.
  bool is_whole = false;
};

namespace {

using TorchView = TorchCheckpointBuilder::View;

void FlipSigns(const TorchView& view, DType dtype, std::span<std::byte> elements) {
  const bool is_complex = KindOf(dtype) == DTypeKind::kComplex;
  const size_t width = WidthOf(dtype) / (is_complex ? 2 : 1);
  for (size_t part = 0; part < elements.size() / width; ++part) {
    if (view.is_negated != (view.is_conjugated && is_complex && part % 2 == 1))
      elements[((part + 1) * width) - 1] ^= std::byte{0x80};
  }
}

class TorchCheckpoint final : public Checkpoint {
 public:
  TorchCheckpoint(Listing listing, std::vector<std::vector<TorchView>> views)
      : Checkpoint(std::move(listing)), views_(std::move(views)) {}

  absl::Status VerifyChecksum(SliceRef slice, const Checksum& read) const override {
    const TorchView& view = ViewOf(slice);
    if (!view.storage) return tensor(slice.tensor).problem;
    const TorchContainer::Storage& stored = view.storage->stored;
    if (!stored.crc) return stored.bytes->CheckUnchanged();
    if (view.is_whole)
      return read.value() == stored.crc ? absl::OkStatus() : WrongCrc32(*stored.bytes);
    return view.storage->verdict.Get([&] { return VerifyCrc32(*stored.bytes, *stored.crc); });
  }

  FileRange PlaceOf(SliceRef slice) const override {
    const TorchView& view = ViewOf(slice);
    if (!view.storage) return {};
    const int64_t width = WidthOf(tensor(slice.tensor).dtype);
    const int64_t count = std::max<int64_t>(0, view.array.End().value_or(0) - view.array.offset);
    return {view.storage->stored.bytes.get(), {view.array.offset * width, count * width}};
  }

  std::optional<ChecksumValue> StoredChecksum(SliceRef slice) const override {
    const TorchView& view = ViewOf(slice);
    const bool is_plain =
        view.is_whole && !view.is_big_endian && !view.is_negated && !view.is_conjugated;
    const std::optional<uint32_t> crc = is_plain ? view.storage->stored.crc : std::nullopt;
    return crc ? std::optional(ChecksumValue{ChecksumKind::kCrc32, *crc}) : std::nullopt;
  }

 private:
  const TorchView& ViewOf(SliceRef slice) const {
    return views_[IndexOf(slice.tensor)][slice.slice];
  }

  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* crc) const override {
    const TorchView& view = ViewOf(slice);
    const DType dtype = tensor(slice.tensor).dtype;
    if (out.empty()) return absl::OkStatus();
    if (!view.storage) return tensor(slice.tensor).problem;
    const File& file = *view.storage->stored.bytes;
    if (dtype == DType::kFloat4E2M1Fn) {
      // Each byte holds two values, the first in its low half.
      const size_t skipped = first % 2;
      std::vector<std::byte> packed((skipped + out.size() + 1) / 2);
      CKPT_RETURN_IF_ERROR(view.array.Read(file, 1, first / 2, packed));
      UnpackNibbles(packed, skipped, out);
      return absl::OkStatus();
    }
    CKPT_RETURN_IF_ERROR(view.array.Read(file, WidthOf(dtype), first, out));
    if (crc != nullptr && view.is_whole && view.storage->stored.crc)
      crc->Add(ChecksumKind::kCrc32, out);
    if (view.is_big_endian) SwapByteOrder(dtype, out);
    if (view.is_negated || view.is_conjugated) FlipSigns(view, dtype, out);
    return absl::OkStatus();
  }

  std::vector<std::vector<TorchView>> views_;
};

absl::Status CheckView(const TensorInfo& info, const PickledTensor& tensor, const File* storage,
                       const TorchContainer& container, const std::string& path) {
  constexpr int64_t kMostRepeated = int64_t{1} << 32;
  if (!IsNumeric(tensor.dtype))
    return absl::UnimplementedError(
        fmt::format("{} in {} has a dtype that ckptscope does not know", Quoted(info.key), path));
  const std::optional<int64_t> end = tensor.array.End();
  if (end == 0) return absl::OkStatus();
  if (end && storage != nullptr && *end <= storage->size() / WidthOf(tensor.dtype)) {
    if (ElementCount(tensor.array.shape) <= std::max(*end, kMostRepeated)) return absl::OkStatus();
    return absl::UnimplementedError(
        fmt::format("{} in {} repeats its values too often to be read", Quoted(info.key), path));
  }
  if (!container.problem.ok())
    return FaultError(Fault::kTruncated,
                      fmt::format("{} is truncated before the end of {}", path, Quoted(info.key)));
  return FaultError(Fault::kDamagedIndex,
                    fmt::format("{} lacks the data that {} needs", path, Quoted(info.key)));
}

// Each tensor's first twin in file order, for those that are the very same memory.
void MarkTies(std::span<const std::vector<TorchView>> views, std::span<const size_t> place_of,
              Listing& listing) {
  std::map<std::tuple<const void*, DType, int64_t, Shape, Shape>, size_t> first_of;
  for (size_t i = 0; i < views.size(); ++i) {
    if (views[i].size() != 1 || !views[i][0].storage || ElementCount(views[i][0].array.shape) == 0)
      continue;
    const TorchView& view = views[i][0];
    const auto [first, is_new] =
        first_of.try_emplace({view.storage.get(), listing.tensors[i].dtype, view.array.offset,
                              view.array.shape, view.array.strides},
                             i);
    if (!is_new) listing.objects[i].tied_to = TensorAt(place_of[first->second]);
  }
}

template <typename Item>
std::vector<Item> InOrder(std::vector<Item> items, std::span<const size_t> order) {
  std::vector<Item> sorted;
  sorted.reserve(order.size());
  for (const size_t i : order) sorted.push_back(std::move(items[i]));
  return sorted;
}

}  // namespace

TorchCheckpointBuilder::TorchCheckpointBuilder(std::string format)
    : listing_{.format = std::move(format)} {}
TorchCheckpointBuilder::~TorchCheckpointBuilder() = default;

void TorchCheckpointBuilder::AddTensor(std::string key, DType dtype, Shape shape,
                                       std::optional<bool> trainable) {
  const int64_t bytes =
      ElementCount(shape) * WidthOf(dtype) / (dtype == DType::kFloat4E2M1Fn ? 2 : 1);
  listing_.objects.push_back({.order = std::ssize(views_), .trainable = trainable});
  listing_.tensors.push_back(
      {.key = std::move(key), .dtype = dtype, .shape = std::move(shape), .bytes = bytes});
  views_.emplace_back();
}

void TorchCheckpointBuilder::AddSlice(Box box, const TorchContainer& container,
                                      const PickledTensor& tensor, const std::string& path) {
  std::shared_ptr<Storage>& storage = storages_[{tensor.storage, tensor.bytes}];
  if (!storage) {
    storage = std::make_shared<Storage>();
    if (const auto found = container.storages.find(tensor.storage);
        found != container.storages.end())
      storage->stored = found->second;
    if (tensor.bytes != nullptr) storage->stored = {MemoryFile(path, BytesOfArray(tensor))};
  }
  const absl::Status fits =
      CheckView(listing_.tensors.back(), tensor, storage->stored.bytes.get(), container, path);
  if (!fits.ok() || !storage->stored.bytes) {
    AddLostSlice(std::move(box), fits);
    return;
  }
  const StridedArray& array = tensor.array;
  const bool is_whole =
      array.IsRowMajor() && tensor.dtype != DType::kFloat4E2M1Fn &&
      ElementCount(array.shape) * WidthOf(tensor.dtype) == storage->stored.bytes->size();
  listing_.has_checksums = listing_.has_checksums || storage->stored.crc;
  listing_.tensors.back().slices.push_back(std::move(box));
  views_.back().push_back({storage, array,
                           tensor.bytes != nullptr ? tensor.is_big_endian : container.is_big_endian,
                           tensor.is_conjugated, tensor.is_negated, is_whole});
}

void TorchCheckpointBuilder::AddLostSlice(Box box, const absl::Status& why) {
  listing_.tensors.back().slices.push_back(std::move(box));
  listing_.tensors.back().problem.Update(why);
  views_.back().emplace_back();
}

void TorchCheckpointBuilder::ForgetStorages() { storages_.clear(); }

std::shared_ptr<const Checkpoint> TorchCheckpointBuilder::Finish() && {
  std::vector<size_t> order(views_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](size_t i) -> const std::string& { return listing_.tensors[i].key; });
  std::vector<size_t> place_of(order.size());
  for (size_t place = 0; place < order.size(); ++place) place_of[order[place]] = place;
  MarkTies(views_, place_of, listing_);
  listing_.tensors = InOrder(std::move(listing_.tensors), order);
  listing_.objects = InOrder(std::move(listing_.objects), order);
  return std::make_shared<TorchCheckpoint>(std::move(listing_), InOrder(std::move(views_), order));
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenTorchFile(const Address& address,
                                                                const std::string& root,
                                                                const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const std::shared_ptr<const File> file, OpenPartOfSave(address, work));
  CKPT_ASSIGN_OR_RETURN(const TorchContainer container, TorchContainer::Open(file, work));
  CKPT_ASSIGN_OR_RETURN(PickleContents contents,
                        PickleContents::Of(container.pickle, root, file->path()));
  TorchCheckpointBuilder builder(container.title);
  for (auto& [key, tensor] : contents.tensors) {
    Shape shape = tensor.array.shape;
    if (tensor.dtype == DType::kFloat4E2M1Fn && !shape.empty()) shape.back() *= 2;
    builder.AddTensor(std::move(key), tensor.dtype, shape, tensor.trainable);
    builder.AddSlice(WholeBox(shape), container, tensor, file->path());
  }
  Listing& listing = builder.listing();
  listing.values = std::move(contents.values);
  if (!container.is_script) {
    const auto source = std::make_shared<TorchSource>();
    source->file = file;
    listing.data = source;
  }
  if (!container.problem.ok()) listing.problems.push_back(container.problem);
  std::set<std::string> foreign;
  for (const Pickle::Node& node : container.pickle.nodes()) {
    if (node.kind == Pickle::Kind::kGlobal && !IsKnownGlobal(node.text)) foreign.insert(node.text);
  }
  listing.foreign_globals.assign(foreign.begin(), foreign.end());
  return std::move(builder).Finish();
}

}  // namespace ckptscope
