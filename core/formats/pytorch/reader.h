#pragma once

#include "core/formats/pytorch/container.h"
#include "core/storage/address.h"

namespace ckptscope {

// Collects the tensors of one or more containers into a checkpoint.
class TorchCheckpointBuilder {
 public:
  struct View;
  struct Storage;

  explicit TorchCheckpointBuilder(std::string format);
  ~TorchCheckpointBuilder();
  TorchCheckpointBuilder(const TorchCheckpointBuilder&) = delete;
  TorchCheckpointBuilder& operator=(const TorchCheckpointBuilder&) = delete;

  Listing& listing() { return listing_; }
  // Starts a tensor. Keys must be distinct, and come in file order.
  void AddTensor(std::string key, DType dtype, Shape shape, std::optional<bool> trainable = {});
  // Gives the last tensor one of its slices. The container must last until the next one is used.
  void AddSlice(Box box, const TorchContainer& container, const PickledTensor& tensor,
                const std::string& path);
  void AddLostSlice(Box box, const absl::Status& why);
  // Call this before slices from another container.
  void ForgetStorages();

  std::shared_ptr<const Checkpoint> Finish() &&;

 private:
  Listing listing_;
  std::vector<std::vector<View>> views_;
  std::map<std::pair<std::string, const void*>, std::shared_ptr<Storage>> storages_;
};

// The file as it was opened, for a writer to read its pickle again.
struct TorchSource : FormatData {
  std::shared_ptr<const File> file;
};

// Opens one file of torch.save, with its keys below `root`.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenTorchFile(const Address& address,
                                                                const std::string& root,
                                                                const Work& work);

}  // namespace ckptscope
