#include "tests/support/ckpt.h"

#include <sstream>

#include "app/cli/command_line.h"

namespace ckptscope::test {

Result Ckpt(const std::vector<std::string>& arguments) {
  std::ostringstream out;
  std::ostringstream err;
  cli::Console console(out, err, false);
  const auto status = static_cast<int>(cli::RunCommandLine(arguments, console));
  return {status, out.str(), err.str()};
}

}  // namespace ckptscope::test
