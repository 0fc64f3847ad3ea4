#pragma once

#include "core/base/work.h"
#include "core/formats/keras/contents.h"

namespace ckptscope {

constexpr std::string_view kKerasWeights = "model.weights.h5";

// Lists the datasets of an HDF5 file. `listing` and `contents` hold what is known from around it.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenHdf5Weights(std::shared_ptr<const File> file,
                                                                  Listing listing,
                                                                  KerasContents contents,
                                                                  const Work& work);

// A .keras file.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenKerasZip(
    const std::shared_ptr<const File>& file, const Work& work);

// The top-level values of a metadata.json, as far as it can be read.
std::vector<PlainValue> ReadKerasMetadata(const File& file);

}  // namespace ckptscope
