#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include <hdf5.h>

#include "core/storage/file.h"

namespace ckptscope {

// Hold this around every call into libhdf5, since not all of its builds are thread-safe.
[[nodiscard]] std::unique_lock<std::mutex> LockHdf5();

// Owns an identifier of any kind. The library refuses an invalid one in every call.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Hdf5Id& operator=(Hdf5Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Id() {
    if (ok()) H5Idec_ref(id_);
  }

  bool ok() const { return id_ >= 0; }
  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

// Opens an HDF5 file that may lie inside a zip. `file` must outlive the result. Needs the lock.
absl::StatusOr<Hdf5Id> OpenHdf5(const File& file);

// The innermost cause of the library's last failure on this thread. Needs the lock.
std::string LastHdf5Error();

}  // namespace ckptscope
