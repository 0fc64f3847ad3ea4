#pragma once

#include "core/edit/steps/editor.h"
#include "core/edit/steps/renamer.h"
#include "core/formats/tensorflow/edit/objects.h"

namespace ckptscope {

// In an object-based checkpoint, a restore follows edges, the keys are made of edge names, and
// users see variable names. The step may rename any of the three; the other two are updated to
// match.
absl::Status RenameObjects(Editor& editor, const Step& step, Renamer& rename,
                           wire::ObjectGraph& objects);

}  // namespace ckptscope
