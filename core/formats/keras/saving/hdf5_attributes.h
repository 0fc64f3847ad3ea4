#pragma once

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "core/formats/keras/hdf5_texts.h"

namespace ckptscope {

// These need the library's lock.

// Is given an attribute's name and its texts, which it may change. Returns whether to keep the
// attribute.
using TextChanger = absl::FunctionRef<absl::StatusOr<bool>(const std::string& name,
                                                           std::vector<std::string>& texts)>;

// Copies the attributes that `to` does not have yet. Texts keep their kind of length.
absl::Status CopyAttributes(hid_t from, Hdf5Texts& reader, hid_t to, TextChanger change);
// A text of variable length.
void AddTextAttribute(hid_t object, const char* name, const std::string& text);

}  // namespace ckptscope
