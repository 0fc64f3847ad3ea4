#pragma once

#include "core/formats/keras/config.h"
#include "core/formats/keras/contents.h"

namespace ckptscope {

// The layout of Keras 3 and of .keras files, whose datasets are "layers/dense/vars/0" and so on.
Description DescribeNumberedLayout(const Checkpoint& checkpoint, const KerasContents& contents,
                                   const KerasConfig& config);

// The layout of .h5 files since Keras 1, whose datasets have the variables' names.
bool HasLegacyLayout(const KerasContents& contents);
Description DescribeLegacyLayout(const Checkpoint& checkpoint, const KerasContents& contents,
                                 const KerasConfig& config);

}  // namespace ckptscope
