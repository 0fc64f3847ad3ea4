#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/formats/keras/contents.h"
#include "core/formats/keras/saving/hdf5_draft.h"
#include "core/output/writer.h"

namespace ckptscope {

// Builds the HDF5 files of an edit, with the groups and attributes of the original.
class StoreBuilder {
 public:
  struct Store {
    std::unique_ptr<Hdf5Draft> draft;
    int64_t size = 0;
  };

  // All three must outlive the builder.
  StoreBuilder(const Checkpoint& checkpoint, const SaveRequest& request,
               const KerasContents& contents);

  // The tensor's key, except that an optimizer's list has no gaps.
  const std::string& PathOf(TensorId tensor) const { return paths_[IndexOf(tensor)]; }
  absl::StatusOr<Store> Build(std::span<const TensorId> tensors, const Work& work) const;

 private:
  struct Source;

  void CloseGaps();
  void FindEmptiedLayers();
  absl::Status CopyGroups(Source& source, Hdf5Draft& draft) const;
  absl::Status AddTensor(TensorId tensor, std::span<Source> sources, Hdf5Draft& draft) const;
  absl::Status UpdateTexts(const std::string& group, const std::string& attribute,
                           std::vector<std::string>& texts) const;
  std::string GroupAfter(const std::string& group) const;

  const Checkpoint& checkpoint_;
  const Checkpoint& original_;
  const KerasContents& contents_;
  EditRecord
      record_;  // It also removes the groups of a legacy file's layers that have lost all weights.
  bool is_legacy_;
  std::vector<std::string> paths_;
  std::map<std::string, TensorId> by_old_key_;
};

}  // namespace ckptscope
