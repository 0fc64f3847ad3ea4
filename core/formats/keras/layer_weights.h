#pragma once

#include "core/formats/keras/config.h"

namespace ckptscope {

// The names of a layer's variables, in their order. A name is empty where it cannot be told.
// `config` may be null.
std::vector<std::string_view> WeightNamesOf(std::string_view kind, size_t count, DType first_dtype,
                                            const LayerConfig* config);

// These take the last part of a variable's name.
Role RoleOfKerasVariable(std::string_view name);
bool IsTrainableKind(std::string_view name, DType dtype);

// An attribute under which Keras's own layers keep a sublayer.
struct Sublayer {
  std::string_view attribute;
  std::string_view name;  // Empty if it depends on the outer layer.
  std::string_view kind;
};
// The table is in order of creation. Null for any other attribute.
const Sublayer* FindSublayer(std::string_view attribute);
std::span<const Sublayer> Sublayers();

}  // namespace ckptscope
