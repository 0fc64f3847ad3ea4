#pragma once

#include <string>
#include <vector>

#include "app/cli/command.h"

namespace ckptscope::cli {

// All of `ckpt`. `arguments` leaves out the program's name.
Exit RunCommandLine(std::vector<std::string> arguments, Console& console);

}  // namespace ckptscope::cli
