#include "app/cli/command_line.h"

#include <algorithm>
#include <sstream>

#include <CLI/CLI.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/model/meaning.h"
#include "core/storage/storage.h"

namespace ckptscope::cli {
namespace {

constexpr const char* kFooter =
    R"(Run "ckpt COMMAND --help" for a command's options and examples.

Exit status:
  0  done
  1  done, but something differs, is damaged or in conflict, or could not be read
  2  failed; the cause is on stderr)";

// The parser repeats the arguments that it refuses.
std::string WithoutSecrets(const std::string& message) {
  std::vector<std::string> words = absl::StrSplit(message, ' ');
  for (std::string& word : words) {
    const size_t url = word.find('=') < word.find("://") ? word.find('=') + 1 : 0;
    word = word.substr(0, url) + Address(word.substr(url)).text();
  }
  return absl::StrJoin(words, " ");
}

bool NamesInput(const Option& option) {
  return IsAnyOf(option.value_name.empty() ? option.name : option.value_name,
                 {"PATH", "A", "B", "RUN_FOLDER", "FILE", "DIR", "URL"});
}

// An address has no query, so two URLs that differ only there would be read as one file.
class GivenInputs {
 public:
  std::string Take(const std::string& typed) {
    const Address address = GivenByUser(typed);
    const std::string query =
        address.is_web() ? typed.substr(std::min(typed.find('?'), typed.size())) : "";
    if (queries_.try_emplace(address, query).first->second != query)
      throw CLI::ValidationError("two inputs differ only in the query of " + address.text() +
                                 "; download one of them");
    return address.text();
  }

 private:
  std::map<Address, std::string> queries_;
};

void Declare(CLI::App& parser, const Option& option, GivenInputs& inputs) {
  std::visit(
      [&]<typename T>(T* target) {
        CLI::Option* declared = nullptr;
        if constexpr (std::is_same_v<T, bool>) {
          declared = parser.add_flag(option.name, *target, option.help);
        } else if constexpr (std::is_same_v<T, InOrder>) {
          declared =
              option.value_name.empty()
                  ? parser.add_flag_callback(
                        option.name, [target] { (*target)({}); }, option.help)
                  : parser.add_option_function<std::string>(option.name, *target, option.help);
          declared->trigger_on_parse();
        } else if constexpr (std::is_same_v<T, std::optional<std::string>>) {
          declared = parser.add_option_function<std::string>(
              option.name, [target](const std::string& value) { *target = value; }, option.help);
        } else {
          declared = parser.add_option(option.name, *target, option.help);
          declared->required(std::is_same_v<T, std::string>);
          if (option.name.starts_with('-')) declared->allow_extra_args(false);
        }
        // From here on the text has no password, so no message can show one.
        if (NamesInput(option))
          declared->transform([&inputs](const std::string& typed) { return inputs.Take(typed); });
        declared->type_name(option.value_name)->group(option.group);
      },
      option.target);
}

// The parser takes a name of two words as one argument. The first word alone lists the commands.
void JoinCommandWords(const std::vector<Command>& commands, std::vector<std::string>& arguments) {
  if (arguments.empty() || std::ranges::none_of(commands, [&](const Command& command) {
        return command.name.starts_with(arguments.front() + " ");
      }))
    return;
  if (arguments.size() > 1 && !arguments[1].starts_with('-'))
    arguments[1].insert(0, arguments.front() + " ");
  arguments.erase(arguments.begin());
}

Exit Finish(const Outcome& outcome, Console& console) {
  const bool is_written = console.Flush();
  if (!outcome.ok()) console.Report(MessageOf(outcome.status()));
  if (!is_written) console.Report("could not write all of the output");
  return outcome.ok() && is_written ? *outcome : Exit::kFailed;
}

Exit ParseAndRun(std::vector<std::string> arguments, Console& console) {
  constexpr int kMostThreads = 1024;
  const std::vector<Command> commands = {LsCommand(),
                                         StatsCommand(),
                                         CatCommand(),
                                         RowsCommand(),
                                         CheckCommand(),
                                         ExportCommand(),
                                         DiffCommand(),
                                         DriftCommand(),
                                         MapCommand(),
                                         HistoryCommand(),
                                         ScanCommand(),
                                         SpectrumCommand(),
                                         ReportCommand(),
                                         EditCommand(),
                                         AverageCommand(),
                                         StateCommand(),
                                         WarmStartExplainCommand(),
                                         WarmStartExportCommand(),
                                         WarmStartAuditCommand()};
  GivenInputs inputs;
  int threads = 0;
  std::vector<std::string> allowed;

  CLI::App parser(
      fmt::format("Inspect and edit checkpoints without their framework. It opens {} checkpoints.",
                  ReadableFormatTitles("and")),
      "ckpt");
  parser.set_version_flag("--version", "ckpt " CKPTSCOPE_VERSION);
  parser.require_subcommand(0, 1)->footer(kFooter);
  parser.get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const Command& command : commands) {
    // Only this overload allows a space in the name.
    CLI::App* subparser =
        parser.add_subcommand(std::make_shared<CLI::App>(command.summary, command.name));
    subparser->group("Commands")->footer(command.details);
    for (const Option& option : command.options) Declare(*subparser, option, inputs);
    Declare(*subparser, {"--threads", "N", "Use N threads rather than every core", &threads},
            inputs);
    if (std::ranges::any_of(command.options, [](const Option& option) {
          return IsAnyOf(option.name, {"--plan", "--recipe"});
        }))
      Declare(*subparser,
              {"--allow", "URL", "Let a plan or a recipe read from this server", &allowed}, inputs);
  }

  JoinCommandWords(commands, arguments);
  const auto chosen =
      std::ranges::find(commands, arguments.empty() ? "" : arguments.front(), &Command::name);
  if (chosen == commands.end() && !arguments.empty() && !arguments.front().starts_with('-')) {
    console.Report(fmt::format("{} is not a command; see \"ckpt --help\"",
                               Quoted(WithoutSecrets(arguments.front()))));
    return Exit::kFailed;
  }
  try {
    std::ranges::reverse(arguments);  // CLI11 expects reverse order.
    parser.parse(arguments);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    parser.exit(request, text, text);
    console.Print(text.str());
    return Finish(Exit::kDone, console);
  } catch (const CLI::ParseError& error) {
    console.Report(fmt::format("{}; see \"ckpt {}--help\"", WithoutSecrets(error.what()),
                               chosen == commands.end() ? "" : chosen->name + " "));
    return Exit::kFailed;
  }
  if (chosen == commands.end()) {
    console.PrintAside(parser.help());
    return Exit::kFailed;
  }
  if (threads < 0 || threads > kMostThreads) {
    console.Report(fmt::format("--threads takes 1 to {}, or 0 for every core", kMostThreads));
    return Exit::kFailed;
  }
  if (threads > 0) SetThreadCount(threads);
  const JobScope job(console.stop());
  return Finish(job.Checked(chosen->run(console)), console);
}

}  // namespace

absl::StatusOr<double> ParseNonNegative(std::string_view option, const std::string& text) {
  if (double number = 0; absl::SimpleAtod(text, &number) && number >= 0) return number;
  return absl::InvalidArgumentError(fmt::format("{} takes a number that is not negative", option));
}

Exit RunCommandLine(std::vector<std::string> arguments, Console& console) {
  UseFormats(AllFormats());
  try {
    return ParseAndRun(std::move(arguments), console);
  } catch (...) {
    return Finish(CaughtException(), console);
  }
}

}  // namespace ckptscope::cli
