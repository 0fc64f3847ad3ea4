#pragma once

#include <string>

#include "core/model/model.h"

namespace ckptscope {

// Java code that reads a variable's values from a SavedModel. Empty if the model is not a
// SavedModel, or the node is unknown. Names appear only inside string literals.
std::string JavaSnippet(const Model& model, VariableId variable);

// Returns a Java string literal in plain ASCII, including the quotes.
std::string JavaQuoted(std::string_view text);

}  // namespace ckptscope
