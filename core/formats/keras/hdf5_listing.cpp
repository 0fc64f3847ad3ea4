#include "core/formats/keras/hdf5_listing.h"

#include <deque>
#include <set>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/keras/hdf5_texts.h"

namespace ckptscope {
namespace {

constexpr size_t kMostObjects = 1'000'000;
constexpr size_t kLongestPath = 1 << 17;
constexpr int64_t kLargestChunk = 256 << 20;

std::optional<DType> DTypeOfHdf5(hid_t type) {
  const size_t bits = 8 * H5Tget_size(type);
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
      return DTypeNamed(fmt::format("{}int{}", H5Tget_sign(type) == H5T_SGN_NONE ? "u" : "", bits));
    case H5T_FLOAT:
      return bits == 16 && H5Tget_ebias(type) == 127 ? DType::kBFloat16
                                                     : DTypeNamed(fmt::format("float{}", bits));
    case H5T_ENUM:
      return bits == 8 && H5Tget_nmembers(type) == 2 ? std::optional(DType::kBool) : std::nullopt;
    case H5T_OPAQUE:
      return bits == 16 ? std::optional(DType::kBFloat16) : std::nullopt;
    case H5T_COMPOUND:
      if (H5Tget_nmembers(type) != 2 || H5Tget_member_class(type, 0) != H5T_FLOAT ||
          H5Tget_member_class(type, 1) != H5T_FLOAT)
        return std::nullopt;
      return DTypeNamed(fmt::format("complex{}", bits));
    default:
      return std::nullopt;
  }
}

KerasContents::Attributes AttributesOf(hid_t group, Hdf5Texts& texts) {
  KerasContents::Attributes attributes;
  // A list of all attributes would crash the library if one is damaged, so these are asked for by
  // name.
  const auto read = [&](const std::string& name) {
    if (H5Aexists(group, name.c_str()) <= 0) return false;
    attributes[name] = texts.Of(*Hdf5Id(H5Aopen(group, name.c_str(), H5P_DEFAULT)));
    return true;
  };
  for (const char* name : {"name", "keras_version", "backend", "model_config", "training_config"})
    read(name);
  for (const std::string list : {"layer_names", "weight_names"}) {
    if (read(list)) continue;
    for (int piece = 0; read(list + std::to_string(piece));) ++piece;
  }
  return attributes;
}

// Empty if nothing stands in the way of reading the chunks.
std::string ObstacleInChunks(hid_t dataset, hid_t properties, const TensorInfo& info) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (H5Zfilter_avail(filter) <= 0)
      return fmt::format("is compressed with the unknown filter {}", filter);
  }
  std::vector<hsize_t> chunk(info.shape.size());
  H5Pget_chunk(properties, static_cast<int>(chunk.size()), chunk.data());
  int64_t bytes = WidthOf(info.dtype);
  int64_t chunks = 1;
  for (size_t axis = 0; axis < chunk.size(); ++axis) {
    const auto length = static_cast<int64_t>(chunk[axis]);
    if (length < 1 || length > kLargestChunk / bytes)
      return "has chunks above the limit of " + FormatBytes(kLargestChunk);
    bytes *= length;
    chunks *= CeilDivide(info.shape[axis], length);
  }
  hsize_t written = 0;
  H5Dget_num_chunks(dataset, *Hdf5Id(H5Dget_space(dataset)), &written);
  return std::cmp_less(written, chunks) ? "was never written in full" : "";
}

class Hdf5Walker {
 public:
  Hdf5Walker(const File& file, hid_t opened) : file_(file), opened_(opened), texts_(file, opened) {}

  absl::StatusOr<Hdf5Listing> Walk(const Work& work) && {
    H5O_info_t root{};
    H5Oget_info2(opened_, &root, H5O_INFO_BASIC);
    Queue("", root.addr);
    for (; !waiting_.empty(); waiting_.pop_front()) {
      CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      const auto& [path, address] = waiting_.front();
      if (seen_.size() + listing_.datasets.size() > 2 * kMostObjects || path.size() > kLongestPath)
        return absl::ResourceExhaustedError(
            fmt::format("{} is above the limit of {} objects, or of {} for a path", file_.path(),
                        FormatCount(kMostObjects), FormatBytes(kLongestPath)));
      const Hdf5Id object(H5Oopen_by_addr(opened_, address));
      if (!object.ok()) {
        AddDamage(path);
      } else if (H5Iget_type(*object) == H5I_GROUP) {
        AddGroup(path, *object);
      } else if (H5Iget_type(*object) == H5I_DATASET) {
        AddDataset(path, address, *object);
      }
    }
    return std::move(listing_);
  }

 private:
  void Queue(std::string path, haddr_t address) {
    if (seen_.insert(address).second) waiting_.emplace_back(std::move(path), address);
  }

  void AddDamage(const std::string& path) {
    constexpr size_t kMostNamed = 10;
    if (listing_.problems.size() >= kMostNamed) return;
    listing_.problems.push_back(FaultError(
        Fault::kDamagedIndex,
        fmt::format("{} is damaged at {}: {}", file_.path(), Quoted('/' + path), LastHdf5Error())));
  }

  absl::Status Unread(const std::string& key, std::string_view why) const {
    return absl::UnimplementedError(fmt::format("{} in {} {}", Quoted(key), file_.path(), why));
  }

  void AddGroup(const std::string& path, hid_t group) {
    listing_.groups[path] = AttributesOf(group, texts_);
    using Links = std::vector<std::pair<std::string, H5L_info_t>>;
    Links links;
    const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* out) {
      static_cast<Links*>(out)->emplace_back(name, *link);
      return static_cast<Links*>(out)->size() > kMostObjects ? -1 : 0;
    };
    if (H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &links) < 0)
      AddDamage(path);
    for (const auto& [name, link] : links) {
      const std::string key = path.empty() ? name : fmt::format("{}/{}", path, name);
      if (link.type == H5L_TYPE_HARD) {
        Queue(key, link.u.address);
      } else {
        listing_.datasets.push_back(
            {{.key = key,
              .slices = {Box()},
              .problem = Unread(key, "is a link, which ckptscope does not follow")}});
      }
    }
  }

  void AddDataset(const std::string& key, haddr_t address, hid_t dataset) {
    constexpr auto kUnknown = static_cast<DType>(999);
    const Hdf5Id type(H5Dget_type(dataset));
    const Hdf5Id properties(H5Dget_create_plist(dataset));
    const H5D_layout_t layout = H5Pget_layout(*properties);
    Hdf5Dataset found{{.key = key, .dtype = DTypeOfHdf5(*type).value_or(kUnknown)},
                      address,
                      H5Tget_order(*type) == H5T_ORDER_BE};
    TensorInfo& info = found.info;
    if (info.dtype == kUnknown) info.encoding = Encoding("unknown");
    // Even the shape of a virtual dataset is read from other files.
    if (layout != H5D_VIRTUAL) {
      const Hdf5Id space(H5Dget_space(dataset));
      std::array<hsize_t, H5S_MAX_RANK> sizes{};
      const int rank = H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
      info.shape.assign(sizes.begin(), sizes.begin() + std::max(rank, 0));
      if (H5Sget_simple_extent_type(*space) == H5S_NULL) info.shape = {0};
      if (rank < 0 || !IsValidShape(info.shape)) {
        AddDamage(key);
        return;
      }
    }
    info.slices = {WholeBox(info.shape)};
    info.bytes = ElementCount(info.shape) * WidthOf(info.dtype);
    std::string obstacle;
    if (layout == H5D_VIRTUAL || H5Pget_external_count(*properties) != 0) {
      obstacle = "has its values in another file, which ckptscope does not open";
    } else if (info.bytes > 0 && layout == H5D_CHUNKED) {
      obstacle = ObstacleInChunks(dataset, *properties, info);
    } else if (info.bytes > 0 && std::cmp_not_equal(H5Dget_storage_size(dataset), info.bytes)) {
      obstacle = "was never written in full";
    } else if (info.bytes > 0 && layout == H5D_CONTIGUOUS) {
      found.offset = static_cast<int64_t>(H5Dget_offset(dataset));
      if (!ByteRange{*found.offset, info.bytes}.FitsIn(file_.size()))
        obstacle = "lies beyond the end of the file";
    }
    if (!obstacle.empty()) info.problem = Unread(key, obstacle);
    listing_.datasets.push_back(std::move(found));
  }

  const File& file_;
  hid_t opened_;
  Hdf5Texts texts_;
  std::deque<std::pair<std::string, haddr_t>> waiting_;
  std::set<haddr_t> seen_;
  Hdf5Listing listing_;
};

}  // namespace

absl::StatusOr<Hdf5Listing> ListHdf5(const File& file, hid_t opened, const Work& work) {
  return Hdf5Walker(file, opened).Walk(work);
}

}  // namespace ckptscope
