#pragma once

#include "core/warmstart/plan/rules.h"

namespace ckptscope {

// The target, with the selected values taken from the sources.
extern const WarmStartForm kReadyCheckpoint;

// For code that reads the values, ready to assign, from a file beside it. `name_of` names the array
// of a loaded item.
std::string ObstacleForValuesFile(const Mapping& mapping);
absl::StatusOr<Draft> DraftValuesFile(const Mapping& mapping, std::string file_name,
                                      absl::FunctionRef<std::string(size_t)> name_of,
                                      const Work& work);

}  // namespace ckptscope
