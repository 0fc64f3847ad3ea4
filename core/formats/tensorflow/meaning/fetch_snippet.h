#pragma once

#include <string>

#include "core/model/model.h"

namespace ckptscope {

// Java that reads a variable's values from a SavedModel, or nothing if the model is none or does
// not give the node. Names appear only inside string literals.
std::string JavaSnippet(const Model& model, VariableId variable);

// Plain ASCII, with its quotes.
std::string JavaQuoted(std::string_view text);

}  // namespace ckptscope
