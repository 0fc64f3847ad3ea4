#pragma once

#include <functional>
#include <iosfwd>
#include <string_view>

namespace ckptscope::cli {

// Where a command writes.
class Console {
 public:
  Console(std::ostream& out, std::ostream& err, bool is_err_terminal)
      : out_(out), err_(err), is_err_terminal_(is_err_terminal) {}

  // The result, as it is.
  void Print(std::string_view text);
  std::function<void(std::string_view)> sink() {
    return [this](std::string_view text) { Print(text); };
  }
  // One line on stderr, with control characters escaped.
  void Report(std::string_view message);
  // Text of our own on stderr, as it is.
  void PrintAside(std::string_view text);

  bool is_err_terminal() const { return is_err_terminal_; }

  // False if some of the result could not be written.
  bool Flush();

 private:
  std::ostream& out_;
  std::ostream& err_;
  bool is_err_terminal_;
};

}  // namespace ckptscope::cli
