#pragma once

#include "core/edit/steps/editor.h"
#include "core/edit/steps/renamer.h"
#include "core/formats/tensorflow/edit/objects.h"

namespace ckptscope {

// In an object-based checkpoint a restore follows edges, the keys spell those edges, and people go
// by the variables' names. Whichever of the three the step names, the other two follow.
absl::Status RenameObjects(Editor& editor, const Step& step, Renamer& rename,
                           wire::ObjectGraph& objects);

}  // namespace ckptscope
