#pragma once

#include <string>
#include <vector>

#include "app/cli/command.h"

namespace ckptscope::cli {

// Runs `ckpt`. `arguments` does not include the program's name.
Exit RunCommandLine(std::vector<std::string> arguments, Console& console);

}  // namespace ckptscope::cli
