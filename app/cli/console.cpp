#include "app/cli/console.h"

#include <ostream>

#include "core/base/text.h"

namespace ckptscope::cli {

void Console::Print(std::string_view text) { out_ << text; }

void Console::Report(std::string_view message) { PrintAside("ckpt: " + Printable(message) + "\n"); }

void Console::PrintAside(std::string_view text) { err_ << text << std::flush; }

bool Console::Flush() { return static_cast<bool>(out_.flush()); }

}  // namespace ckptscope::cli
