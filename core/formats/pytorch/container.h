#pragma once

#include <map>

#include "core/formats/pytorch/tensors.h"

namespace ckptscope {

// A file that torch.save wrote: a pickle, and the storages that its tensors view.
struct TorchContainer {
  struct Storage {
    std::shared_ptr<const File> bytes;  // It may be cut short.
    std::optional<uint32_t> crc;
  };

  std::string title;
  Pickle pickle;
  std::map<std::string, Storage> storages;  // By key. Those beyond a cut are missing.
  bool is_big_endian = false;
  bool is_script = false;
  absl::Status problem;  // The file is cut short, but its pickle is whole.

  // Reads the pickle, and nothing of the storages.
  static absl::StatusOr<TorchContainer> Open(const std::shared_ptr<const File>& file,
                                             const Work& work);
};

bool StartsLikeTorchFile(std::string_view head);

}  // namespace ckptscope
