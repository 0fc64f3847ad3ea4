#include "core/base/pattern.h"

#include <array>
#include <string>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>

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

}  // namespace

struct Pattern::Compiled {
  std::string source;
  std::unique_ptr<pcre2_code, FreeWith<pcre2_code_free>> code;
};

absl::StatusOr<Pattern> Pattern::Regex(std::string_view expression, Case letter_case) {
  return Compile(expression, PCRE2_UCP, letter_case);
}

absl::StatusOr<Pattern> Pattern::Literal(std::string_view text, Case letter_case) {
  return Compile(text, PCRE2_LITERAL, letter_case);
}

absl::StatusOr<Pattern> Pattern::Compile(std::string_view source, uint32_t options,
                                         Case letter_case) {
  options |= PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
  if (letter_case == Case::kIgnored) options |= PCRE2_CASELESS;
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  auto compiled = std::make_shared<Compiled>();
  compiled->source = source;
  compiled->code.reset(
      pcre2_compile(Units(source), source.size(), options, &error, &error_offset, nullptr));
  if (!compiled->code) {
    return absl::InvalidArgumentError(fmt::format("{} is not a valid pattern: {} at position {}",
                                                  Quoted(source), ErrorText(error), error_offset));
  }
  // If this fails, the interpreter does the work.
  pcre2_jit_compile(compiled->code.get(), PCRE2_JIT_COMPLETE);
  Pattern pattern;
  pattern.compiled_ = std::move(compiled);
  return pattern;
}

absl::StatusOr<bool> Pattern::Search(std::string_view subject) const {
  thread_local const std::unique_ptr<pcre2_match_data, FreeWith<pcre2_match_data_free>> kMatch(
      pcre2_match_data_create(1, nullptr));
  const auto search = [&](uint32_t options) {
    return pcre2_match(compiled_->code.get(), Units(subject), subject.size(), 0, options,
                       kMatch.get(), nullptr);
  };
  int result = search(0);
  if (result == PCRE2_ERROR_JIT_STACKLIMIT) result = search(PCRE2_NO_JIT);
  if (result >= 0 || result == PCRE2_ERROR_NOMATCH) return result >= 0;
  return absl::ResourceExhaustedError(
      fmt::format("the pattern {} takes too much work on {} ({}); simplify it",
                  Quoted(compiled_->source), Quoted(subject), ErrorText(result)));
}

}  // namespace ckptscope
