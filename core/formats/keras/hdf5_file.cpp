#include "core/formats/keras/hdf5_file.h"

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/keras/hdf5_texts.h"

namespace ckptscope {
namespace {

struct DriverFile : H5FD_t {
  const File* file = nullptr;
  haddr_t end_of_addresses = 0;
};

DriverFile& Own(H5FD_t* file) { return *static_cast<DriverFile*>(file); }
const DriverFile& Own(const H5FD_t* file) { return *static_cast<const DriverFile*>(file); }

herr_t ReadForDriver(H5FD_t* opened, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t address,
                     size_t size, void* out) {
  constexpr std::string_view kHeapStart("GCOL\1\0\0\0", 8);
  const File& file = *Own(opened).file;
  const auto offset = static_cast<int64_t>(address);
  // The search for the signature looks past the end of a short file.
  const auto present =
      static_cast<size_t>(std::clamp<int64_t>(file.size() - offset, 0, static_cast<int64_t>(size)));
  const std::span bytes(static_cast<std::byte*>(out), size);
  std::ranges::fill(bytes.subspan(present), std::byte{0});
  if (present > 0 && !file.ReadAt(offset, bytes.first(present)).ok()) return -1;
  // The library never returns from a global heap in which an object takes no space.
  const bool is_heap =
      std::string_view(static_cast<const char*>(out), size).starts_with(kHeapStart);
  return is_heap && !ReadGlobalHeap(file, offset) ? -1 : 0;
}

// It takes no lock on the file, so a save opens while its training job runs.
hid_t RegisterDriver() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 14, 0)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 400;
#endif
  driver.name = "ckptscope";
  driver.maxaddr = INT64_MAX;
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(DriverFile);
  driver.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
    return new DriverFile(*static_cast<const DriverFile*>(H5Pget_driver_info(access)));
  };
  driver.close = [](H5FD_t* file) {
    delete &Own(file);
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return Own(file).end_of_addresses; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    Own(file).end_of_addresses = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
    return static_cast<haddr_t>(Own(file).file->size());
  };
  driver.read = ReadForDriver;
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, size_t, const void*) { return -1; };
  return H5FDregister(&driver);
}

}  // namespace

std::unique_lock<std::mutex> LockHdf5() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  // Its clean-up at exit would run while other threads still read.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

absl::StatusOr<Hdf5Id> OpenHdf5(const File& file) {
  static const hid_t kDriver = RegisterDriver();
  // An unknown filter would make the library load plugins.
  H5PLset_loading_state(0);
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
  const DriverFile start{{}, &file};
  H5Pset_driver(*access, kDriver, &start);
  Hdf5Id opened(H5Fopen("checkpoint", H5F_ACC_RDONLY, *access));
  if (opened.ok()) return opened;
  const std::string cause = LastHdf5Error();
  CKPT_RETURN_IF_ERROR(file.ReadString({0, std::min<int64_t>(1, file.size())}).status());
  if (cause.starts_with("truncated") || file.size() < 96)
    return FaultError(Fault::kTruncated,
                      fmt::format("{} is truncated: it ends at byte {}", file.path(), file.size()));
  return FaultError(Fault::kDamagedIndex,
                    fmt::format("{} is damaged, or is not an HDF5 file: {}", file.path(), cause));
}

std::string LastHdf5Error() {
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* out) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  return cause.empty() ? "its structure is impossible" : Printable(cause);
}

}  // namespace ckptscope
