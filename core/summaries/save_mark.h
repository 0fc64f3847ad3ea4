#pragma once

#include "core/model/model.h"
#include "summary.pb.h"

namespace ckptscope {

// The save's location and files as they are now. It has no digest.
stored::SaveMark MarkOfFiles(const Save& save);
// Empty unless the index has a checksum for every tensor.
std::string DigestOf(const Model& model);

// At the same location, the files must be of the same versions. A copy elsewhere must have the same
// sizes and digest, which vouches for the figures but not for the copy's bytes.
bool IsMarkOf(const stored::SaveMark& mark, const Save& save);
bool AreMarksOfOneSave(const stored::SaveMark& a, const stored::SaveMark& b);

}  // namespace ckptscope
