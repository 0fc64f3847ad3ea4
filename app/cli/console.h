#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <stop_token>
#include <string_view>

namespace ckptscope::cli {

// A command's stdout and stderr.
class Console {
 public:
  Console(std::ostream& out, std::ostream& err, bool is_err_terminal, std::stop_token stop = {})
      : out_(out), err_(err), is_err_terminal_(is_err_terminal), stop_(std::move(stop)) {}

  // Writes to stdout, without escaping.
  void Print(std::string_view text);
  std::function<void(std::string_view)> sink() {
    return [this](std::string_view text) { Print(text); };
  }
  // Writes one line to stderr, with control characters escaped.
  void Report(std::string_view message);
  // Writes trusted text to stderr, without escaping.
  void PrintAside(std::string_view text);

  bool is_err_terminal() const { return is_err_terminal_; }

  // For a program that runs a command itself, and wants to end it.
  const std::stop_token& stop() const { return stop_; }
  // Freeing a large index takes a tenth of the time to list it, and the program may exit first.
  void KeepUntilExit(std::shared_ptr<const void> object) { kept_ = std::move(object); }
  // Returns false if some output could not be written.
  bool Flush();

 private:
  std::ostream& out_;
  std::ostream& err_;
  bool is_err_terminal_;
  std::stop_token stop_;
  std::shared_ptr<const void> kept_;
};

}  // namespace ckptscope::cli
