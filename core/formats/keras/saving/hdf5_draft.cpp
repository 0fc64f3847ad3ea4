#include "core/formats/keras/saving/hdf5_draft.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/base/status.h"
#include "core/output/tensor_stream.h"
#include "core/tensor/elements.h"

namespace ckptscope {

// The parts of the file that the library has written. The rest reads as zeros.
struct Hdf5Draft::Pages {
  static constexpr size_t kSize = 1024;

  std::string Read(size_t address, size_t size) const {
    std::string bytes(size, '\0');
    for (auto page = written.lower_bound(address / kSize);
         page != written.end() && page->first * kSize < address + size; ++page) {
      const size_t start = std::max(address, page->first * kSize);
      std::memcpy(&bytes[start - address], &page->second.at(start % kSize),
                  std::min(address + size - start, kSize - (start % kSize)));
    }
    return bytes;
  }

  void Write(size_t address, std::string_view bytes) {
    while (!bytes.empty()) {
      const size_t count =
          bytes.copy(&written[address / kSize].at(address % kSize), kSize - (address % kSize));
      bytes.remove_prefix(count);
      address += count;
    }
  }

  std::map<size_t, std::array<char, kSize>> written;
  haddr_t end = 0;
};

namespace {

struct DraftFile : H5FD_t {
  Hdf5Draft::Pages* pages = nullptr;
};

Hdf5Draft::Pages& PagesOf(const H5FD_t* file) {
  return *static_cast<const DraftFile*>(file)->pages;
}

hid_t RegisterDraftDriver() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 14, 0)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 401;
#endif
  driver.name = "ckptscope draft";
  driver.maxaddr = INT64_MAX;
  driver.fc_degree = H5F_CLOSE_STRONG;
  driver.fapl_size = sizeof(DraftFile);
  driver.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
    return new DraftFile(*static_cast<const DraftFile*>(H5Pget_driver_info(access)));
  };
  driver.close = [](H5FD_t* file) {
    delete static_cast<DraftFile*>(file);
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return PagesOf(file).end; };
  driver.get_eof = driver.get_eoa;
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    PagesOf(file).end = end;
    return 0;
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, size_t size, void* out) {
    PagesOf(file).Read(address, size).copy(static_cast<char*>(out), size);
    return 0;
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, size_t size,
                    const void* bytes) {
    PagesOf(file).Write(address, {static_cast<const char*>(bytes), size});
    return 0;
  };
  return H5FDregister(&driver);
}

hid_t PlainHdf5Type(DType dtype) {
  const int size = std::countr_zero(static_cast<unsigned>(WidthOf(dtype)));
  if (KindOf(dtype) == DTypeKind::kFloat)
    return dtype == DType::kFloat64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE;
  return KindOf(dtype) == DTypeKind::kSigned
             ? std::array{H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE}.at(size)
             : std::array{H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE}.at(size);
}

// As h5py spells each dtype.
Hdf5Id Hdf5TypeOf(DType dtype) {
  if (dtype == DType::kBFloat16) return Hdf5Id(H5Tcreate(H5T_OPAQUE, 2));
  if (dtype == DType::kBool) {
    Hdf5Id type(H5Tenum_create(H5T_STD_I8LE));
    for (const int8_t value : {int8_t{0}, int8_t{1}})
      H5Tenum_insert(*type, value != 0 ? "TRUE" : "FALSE", &value);
    return type;
  }
  if (KindOf(dtype) == DTypeKind::kComplex) {
    Hdf5Id type(H5Tcreate(H5T_COMPOUND, WidthOf(dtype)));
    H5Tinsert(*type, "r", 0, PlainHdf5Type(PartOfComplex(dtype)));
    H5Tinsert(*type, "i", WidthOf(dtype) / 2, PlainHdf5Type(PartOfComplex(dtype)));
    return type;
  }
  Hdf5Id type(H5Tcopy(PlainHdf5Type(dtype)));
  if (dtype == DType::kFloat16) {
    H5Tset_fields(*type, 15, 10, 5, 0, 10);
    H5Tset_size(*type, 2);
    H5Tset_ebias(*type, 15);
  }
  return type;
}

}  // namespace

Hdf5Draft::Hdf5Draft()
    : pages_(std::make_unique<Pages>()), with_parents_(H5Pcreate(H5P_LINK_CREATE)) {
  static const hid_t kDriver = RegisterDraftDriver();
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
  const DraftFile start{{}, pages_.get()};
  H5Pset_driver(*access, kDriver, &start);
  file_ = Hdf5Id(H5Fcreate("draft", H5F_ACC_EXCL, H5P_DEFAULT, *access));
  H5Pset_create_intermediate_group(*with_parents_, 1);
}

Hdf5Draft::~Hdf5Draft() = default;

Hdf5Id Hdf5Draft::AddGroup(const std::string& path) {
  Hdf5Id group(H5Gopen2(*file_, path.empty() ? "/" : path.c_str(), H5P_DEFAULT));
  return group.ok()
             ? std::move(group)
             : Hdf5Id(H5Gcreate2(*file_, path.c_str(), *with_parents_, H5P_DEFAULT, H5P_DEFAULT));
}

Hdf5Id Hdf5Draft::AddDataset(const std::string& path, const TensorInfo& info, TensorId tensor) {
  const std::vector<hsize_t> sizes(info.shape.begin(), info.shape.end());
  const Hdf5Id space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  const Hdf5Id properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(*properties, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(*properties, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(*properties, false);
  Hdf5Id dataset(H5Dcreate2(*file_, path.c_str(), *Hdf5TypeOf(info.dtype), *space, *with_parents_,
                            *properties, H5P_DEFAULT));
  if (dataset.ok() && ElementCount(info.shape) > 0)
    tensors_[static_cast<int64_t>(H5Dget_offset(*dataset))] = tensor;
  return dataset;
}

absl::StatusOr<int64_t> Hdf5Draft::Close() {
  if (H5Fflush(*file_, H5F_SCOPE_LOCAL) < 0)
    return absl::InternalError("cannot build an HDF5 file: " + LastHdf5Error());
  with_parents_ = Hdf5Id();
  file_ = Hdf5Id();
  return static_cast<int64_t>(pages_->end);
}

absl::StatusOr<Checksum> Hdf5Draft::Stream(const Checkpoint& checkpoint, ChecksumKind kind,
                                           ByteSink sink, const Work& work) const {
  Checksum crc;
  int64_t position = 0;
  const auto copy_until = [&](int64_t end) {
    const std::string bytes = pages_->Read(position, end - position);
    position = end;
    crc.Add(kind, std::as_bytes(std::span(bytes)));
    return sink(bytes);
  };
  for (const auto& [offset, tensor] : tensors_) {
    CKPT_RETURN_IF_ERROR(copy_until(offset));
    CKPT_ASSIGN_OR_RETURN(const Checksum own, StreamTensor(checkpoint, tensor, kind, sink, work));
    crc.Append(own);
    position += StreamedSize(checkpoint.tensor(tensor));
  }
  CKPT_RETURN_IF_ERROR(copy_until(static_cast<int64_t>(pages_->end)));
  return crc;
}

}  // namespace ckptscope
