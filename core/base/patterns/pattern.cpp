#include "core/base/patterns/pattern.h"

#include <array>
#include <vector>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pcre2.h>

#include "core/base/patterns/python_regex.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

template <auto Free>
struct FreeWith {
  void operator()(auto* pointer) const { Free(pointer); }
};

std::string ErrorText(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

PCRE2_SPTR Units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

// Converts a replacement string from Python's syntax to PCRE2's.
std::string WithDollars(std::string_view replacement) {
  std::string respelt;
  while (!replacement.empty()) {
    size_t taken = 1;
    if (replacement.starts_with("\\g<") && replacement.find('>') != std::string_view::npos) {
      taken = replacement.find('>') + 1;
      respelt += fmt::format("${{{}}}", replacement.substr(3, taken - 4));
    } else if (replacement.size() > 1 && replacement[0] == '\\' &&
               absl::ascii_isdigit(replacement[1])) {
      taken = 2;
      respelt += fmt::format("${{{}}}", replacement[1]);
    } else {
      respelt.append(replacement[0] == '$' ? 2 : 1, replacement[0]);
    }
    replacement.remove_prefix(taken);
  }
  return respelt;
}

}  // namespace

struct Pattern::Compiled {
  struct Failure {
    int code = 0;
    PCRE2_SIZE offset = 0;
  };

  std::optional<Failure> Add(std::string_view expression, uint32_t options) {
    Failure failure;
    pcre2_code* code = pcre2_compile(Units(expression), expression.size(),
                                     options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &failure.code,
                                     &failure.offset, nullptr);
    if (code == nullptr) return failure;
    alternatives.emplace_back(code);
    // If JIT compilation fails, PCRE2 falls back to its interpreter.
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    return std::nullopt;
  }

  absl::Status TooMuchWork(std::string_view subject, int code) const {
    return absl::ResourceExhaustedError(
        fmt::format("the pattern {} takes too much work on {} ({}); simplify it", Quoted(source),
                    Quoted(subject), ErrorText(code)));
  }

  std::string source;
  std::string caveat;
  // Holds several patterns only if the whole expression is too large for PCRE2.
  std::vector<std::unique_ptr<pcre2_code, FreeWith<pcre2_code_free>>> alternatives;
};

absl::StatusOr<Pattern> Pattern::Regex(std::string_view expression, Case letter_case) {
  return Compile(expression, PCRE2_UCP, letter_case);
}

absl::StatusOr<Pattern> Pattern::Literal(std::string_view text, Case letter_case) {
  return Compile(text, PCRE2_LITERAL, letter_case);
}

absl::StatusOr<Pattern> Pattern::PythonMatch(std::string_view expression) {
  CKPT_ASSIGN_OR_RETURN(const PythonRegex regex, TranslatePythonRegex(expression));
  // Disable optimizations that Python lacks, so that a pattern that backtracks excessively in
  // Python does so here too.
  const uint32_t options = PCRE2_ANCHORED | PCRE2_NO_START_OPTIMIZE | PCRE2_NO_AUTO_POSSESS |
                           (regex.is_ascii ? 0 : PCRE2_UCP);
  auto compiled = std::make_shared<Compiled>(Compiled{std::string(expression), regex.caveat});
  auto failure =
      compiled->Add(fmt::format("{}{}", regex.flags, fmt::join(regex.branches, "|")), options);
  if (failure && failure->code == PCRE2_ERROR_PATTERN_TOO_LARGE) {
    failure.reset();
    for (size_t i = 0; i < regex.branches.size() && !failure; ++i)
      failure = compiled->Add(regex.flags + regex.branches[i], options);
  }
  if (!failure) return Pattern(std::move(compiled));
  const bool exceeds_pcre_limits = failure->code == PCRE2_ERROR_PATTERN_TOO_LARGE ||
                                   failure->code == PCRE2_ERROR_QUANTIFIER_TOO_BIG;
  return ErrorAt(
      std::min(failure->offset, expression.size()),
      fmt::format("{} {}: {}", Quoted(expression),
                  exceeds_pcre_limits ? "may be valid in Python, but is too large to test here"
                                      : "is not a valid pattern",
                  ErrorText(failure->code)));
}

absl::StatusOr<Pattern> Pattern::Compile(std::string_view source, uint32_t options,
                                         Case letter_case) {
  if (letter_case == Case::kIgnored) options |= PCRE2_CASELESS;
  auto compiled = std::make_shared<Compiled>(Compiled{std::string(source)});
  if (const auto failure = compiled->Add(source, options)) {
    return ErrorAt(failure->offset,
                   fmt::format("{} is not a valid pattern: {} at position {}", Quoted(source),
                               ErrorText(failure->code), failure->offset));
  }
  return Pattern(std::move(compiled));
}

absl::StatusOr<bool> Pattern::Search(std::string_view subject) const {
  thread_local const std::unique_ptr<pcre2_match_data, FreeWith<pcre2_match_data_free>> kMatch(
      pcre2_match_data_create(1, nullptr));
  for (const auto& code : compiled_->alternatives) {
    const auto search = [&](uint32_t options) {
      return pcre2_match(code.get(), Units(subject), subject.size(), 0, options, kMatch.get(),
                         nullptr);
    };
    int result = search(0);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) result = search(PCRE2_NO_JIT);
    if (result >= 0) return true;
    if (result != PCRE2_ERROR_NOMATCH) return compiled_->TooMuchWork(subject, result);
  }
  return false;
}

absl::StatusOr<std::optional<std::string>> Pattern::Replace(std::string_view subject,
                                                            std::string_view replacement) const {
  CKPT_ASSIGN_OR_RETURN(const bool matches, Search(subject));
  if (!matches) return std::optional<std::string>();
  const std::string respelt = WithDollars(replacement);
  std::string result((subject.size() + 1) * (respelt.size() + 1), '\0');
  PCRE2_SIZE length = result.size();
  const int code =
      pcre2_substitute(compiled_->alternatives.front().get(), Units(subject), subject.size(), 0,
                       PCRE2_SUBSTITUTE_UNSET_EMPTY, nullptr, nullptr, Units(respelt),
                       respelt.size(), reinterpret_cast<PCRE2_UCHAR*>(result.data()), &length);
  if (code < 0) {
    return absl::InvalidArgumentError(fmt::format("{} cannot replace matches of {}: {}",
                                                  Quoted(replacement), Quoted(compiled_->source),
                                                  ErrorText(code)));
  }
  return result.substr(0, length);
}

const std::string& Pattern::caveat() const { return compiled_->caveat; }

}  // namespace ckptscope
