#pragma once

#include "core/base/work.h"
#include "core/formats/keras/contents.h"
#include "core/formats/keras/hdf5_file.h"

namespace ckptscope {

struct Hdf5Dataset {
  TensorInfo info;
  haddr_t address = 0;  // Of its header. It rises in the order of writing.
  bool is_big_endian = false;
  std::optional<int64_t> offset;  // Set if the values lie in the file as one plain array.
};

struct Hdf5Listing {
  std::vector<Hdf5Dataset> datasets;
  std::map<std::string, KerasContents::Attributes, std::less<>> groups;
  std::vector<absl::Status> problems;
};

// Follows nothing that could lead to another file: such a dataset is listed with a problem. Needs
// the lock.
absl::StatusOr<Hdf5Listing> ListHdf5(const File& file, hid_t opened, const Work& work);

}  // namespace ckptscope
