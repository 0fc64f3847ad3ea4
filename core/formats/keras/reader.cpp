#include "core/formats/keras/reader.h"

#include <numeric>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/keras/hdf5_listing.h"
#include "core/storage/json_reader.h"
#include "core/storage/zip_archive.h"
#include "core/tensor/elements.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

class Hdf5Checkpoint final : public Checkpoint {
 public:
  Hdf5Checkpoint(Listing listing, std::vector<Hdf5Dataset> datasets, KerasContents contents,
                 std::shared_ptr<const File> file, Hdf5Id opened)
      : Checkpoint(std::move(listing)),
        datasets_(std::move(datasets)),
        contents_(std::move(contents)),
        file_(std::move(file)),
        opened_(std::move(opened)) {}
  Hdf5Checkpoint(const Hdf5Checkpoint&) = delete;
  Hdf5Checkpoint& operator=(const Hdf5Checkpoint&) = delete;
  ~Hdf5Checkpoint() override {
    const auto lock = LockHdf5();
    last_read_.second = Hdf5Id();
    opened_ = Hdf5Id();
  }

  absl::Status VerifyChecksum(SliceRef /*slice*/, const Checksum& /*read*/) const override {
    return file_->CheckUnchanged();
  }
  absl::Status VerifyEncoded(SliceRef slice) const override { return tensor(slice.tensor).problem; }
  absl::Status VerifyFile(const Work& work) const override {
    for (const auto& [name, file, crc] : contents_.members)
      CKPT_RETURN_IF_ERROR(VerifyCrc32(*file, crc, work));
    return absl::OkStatus();
  }
  FileRange PlaceOf(SliceRef slice) const override {
    const auto& offset = datasets_[IndexOf(slice.tensor)].offset;
    return offset ? FileRange{file_.get(), {*offset, tensor(slice.tensor).bytes}} : FileRange();
  }
  const FormatData* FormatDataOf(TensorId /*tensor*/) const override { return &contents_; }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    const TensorInfo& info = tensor(slice.tensor);
    CKPT_RETURN_IF_ERROR(info.problem);
    if (out.empty()) return absl::OkStatus();
    const Hdf5Dataset& dataset = datasets_[IndexOf(slice.tensor)];
    CKPT_RETURN_IF_ERROR(dataset.offset
                             ? file_->ReadAt(*dataset.offset + (first * WidthOf(info.dtype)), out)
                             : ReadThroughLibrary(info, first, out));
    if (dataset.is_big_endian) SwapByteOrder(info.dtype, out);
    return absl::OkStatus();
  }

  absl::Status ReadThroughLibrary(const TensorInfo& info, int64_t first,
                                  std::span<std::byte> out) const {
    constexpr size_t kCachedChunkBytes = 32 << 20;
    const auto lock = LockHdf5();
    if (last_read_.first != &info) {
      const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS));
      H5Pset_chunk_cache(*access, 4099, kCachedChunkBytes, 1);
      last_read_ = {&info, Hdf5Id(H5Dopen2(*opened_, info.key.c_str(), *access))};
    }
    const hid_t dataset = *last_read_.second;
    const Hdf5Id type(H5Dget_type(dataset));
    const Hdf5Id space(H5Dget_space(dataset));
    for (const Box& box : BoxesOfRun(info.shape, {first, std::ssize(out) / WidthOf(info.dtype)})) {
      std::vector<hsize_t> starts;
      std::vector<hsize_t> lengths;
      for (const Extent& extent : box) {
        starts.push_back(extent.start);
        lengths.push_back(extent.length);
      }
      const Hdf5Id memory(H5Screate_simple(static_cast<int>(box.size()), lengths.data(), nullptr));
      if (!box.empty())
        H5Sselect_hyperslab(*space, H5S_SELECT_SET, starts.data(), nullptr, lengths.data(),
                            nullptr);
      if (std::cmp_not_equal(H5Tget_size(*type), WidthOf(info.dtype)) ||
          H5Dread(dataset, *type, *memory, *space, H5P_DEFAULT, out.data()) < 0)
        return FaultError(Fault::kChecksum, fmt::format("{} in {} is damaged: {}", Quoted(info.key),
                                                        file_->path(), LastHdf5Error()));
      out = out.subspan(ElementCount(box) * WidthOf(info.dtype));
    }
    return absl::OkStatus();
  }

  std::vector<Hdf5Dataset> datasets_;
  KerasContents contents_;
  std::shared_ptr<const File> file_;
  Hdf5Id opened_;
  // It stays open for its cache of unpacked chunks. The library's lock guards it.
  mutable std::pair<const TensorInfo*, Hdf5Id> last_read_;
};

std::vector<ObjectFacts> OrderOfWriting(std::span<const Hdf5Dataset> datasets) {
  std::vector<size_t> order(datasets.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return datasets[i].address; });
  std::vector<ObjectFacts> objects(datasets.size());
  for (int64_t place = 0; place < std::ssize(order); ++place) objects[order[place]].order = place;
  return objects;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenHdf5Weights(std::shared_ptr<const File> file,
                                                                  Listing listing,
                                                                  KerasContents contents,
                                                                  const Work& work) {
  const auto lock = LockHdf5();
  CKPT_ASSIGN_OR_RETURN(Hdf5Id opened, OpenHdf5(*file));
  CKPT_ASSIGN_OR_RETURN(Hdf5Listing found, ListHdf5(*file, *opened, work));
  if (found.datasets.empty() && !found.problems.empty()) return found.problems.front();
  const auto key_of = [](const Hdf5Dataset& dataset) -> const std::string& {
    return dataset.info.key;
  };
  std::ranges::sort(found.datasets, {}, key_of);
  if (std::ranges::adjacent_find(found.datasets, {}, key_of) != found.datasets.end())
    return FaultError(Fault::kDamagedIndex,
                      file->path() + " is damaged: a group lists a name twice");
  for (Hdf5Dataset& dataset : found.datasets) listing.tensors.push_back(std::move(dataset.info));
  listing.objects = OrderOfWriting(found.datasets);
  listing.is_complete = found.problems.empty();
  listing.problems = std::move(found.problems);
  contents.groups = std::move(found.groups);
  contents.stores = {file};
  for (const char* key : {"keras_version", "backend"}) {
    if (std::string text = contents.TextOf("", key); !text.empty())
      listing.metadata.push_back({key, std::move(text)});
  }
  return std::make_shared<Hdf5Checkpoint>(std::move(listing), std::move(found.datasets),
                                          std::move(contents), std::move(file), std::move(opened));
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenKerasZip(
    const std::shared_ptr<const File>& file, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const ZipArchive archive, ZipArchive::Open(file));
  Listing listing{.format = "Keras archive"};
  KerasContents contents;
  std::optional<KerasContents::Member> weights;
  for (const ZipArchive::Member& member : archive.members()) {
    const std::shared_ptr<const File> own = archive.OpenMember(member);
    contents.members.push_back({member.name, own, member.crc});
    // A folder that was zipped by hand puts its name in front.
    const std::string_view name = std::string_view(member.name).substr(member.name.rfind('/') + 1);
    if (name == kKerasWeights && !weights) weights = contents.members.back();
    if (name == "config.json" && !contents.config) contents.config = own;
    if (name == "metadata.json") listing.metadata = ReadKerasMetadata(*own);
  }
  if (!weights)
    return absl::NotFoundError(
        fmt::format("{} is a zip file without {}", file->path(), kKerasWeights));
  auto checkpoint = OpenHdf5Weights(weights->file, std::move(listing), std::move(contents), work);
  if (FaultOf(checkpoint.status()))
    CKPT_RETURN_IF_ERROR(VerifyCrc32(*weights->file, weights->crc, work));
  return checkpoint;
}

std::vector<PlainValue> ReadKerasMetadata(const File& file) {
  constexpr int64_t kLargest = 1 << 20;
  std::vector<PlainValue> values;
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    if (path.size() == 1) values.push_back({path.front(), TextOf(value)});
    return absl::OkStatus();
  };
  ReadJson(file, {0, std::min(file.size(), kLargest)}, visit).IgnoreError();
  return values;
}

}  // namespace ckptscope
