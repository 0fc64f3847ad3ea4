#pragma once

#include <string>
#include <vector>

namespace ckptscope::test {

struct Result {
  int status;
  std::string out;
  std::string err;
};

// Runs the command line in this process.
Result Ckpt(const std::vector<std::string>& arguments);

}  // namespace ckptscope::test
