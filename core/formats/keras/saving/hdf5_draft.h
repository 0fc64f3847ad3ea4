#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/work.h"
#include "core/formats/keras/hdf5_file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// An HDF5 file whose structure libhdf5 builds in memory, with room left for the values. It is then
// streamed from front to back, so it can be a zip's member, and no tensor is ever in memory.
class Hdf5Draft {
 public:
  struct Pages;

  // The methods up to Close need the library's lock.
  Hdf5Draft();
  Hdf5Draft(const Hdf5Draft&) = delete;
  Hdf5Draft& operator=(const Hdf5Draft&) = delete;
  ~Hdf5Draft();

  hid_t file() const { return *file_; }
  // These make the groups on the path too. The root has the empty path.
  Hdf5Id AddGroup(const std::string& path);
  Hdf5Id AddDataset(const std::string& path, const TensorInfo& info, TensorId tensor);
  // Returns the size of the file.
  absl::StatusOr<int64_t> Close();

  // Returns the CRC-32 of the file, if `kind` asks for it.
  absl::StatusOr<Checksum> Stream(const Checkpoint& checkpoint, ChecksumKind kind, ByteSink sink,
                                  const Work& work) const;

 private:
  std::unique_ptr<Pages> pages_;
  Hdf5Id file_;
  Hdf5Id with_parents_;
  std::map<int64_t, TensorId> tensors_;  // By their offset in the file.
};

}  // namespace ckptscope
