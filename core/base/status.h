#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

namespace ckptscope {

// The kinds of damage to a checkpoint's files. A status can carry a Fault, so that callers can act
// on the cause without parsing the message.
enum class Fault : std::uint8_t {
  kChecksum,
  kTruncated,
  kMissingShard,
  kLfsPointer,
  kDamagedIndex
};

absl::Status FaultError(Fault fault, const std::string& message);
std::optional<Fault> FaultOf(const absl::Status& status);

// The name that scripts see, such as "missing_shard".
std::string_view FaultName(Fault fault);

// An error in text that the user typed, with the byte offset for an editor to mark.
absl::Status ErrorAt(size_t position, const std::string& message);
std::optional<size_t> ErrorPositionOf(const absl::Status& status);

// Converts the exception that is being handled to a status.
absl::Status CaughtException();

std::string MessageOf(const absl::Status& status);

// The cause in two or three words, for a table cell: "file missing".
std::string ShortCauseOf(const absl::Status& status);

// The same error with "`context`: " in front of its message.
absl::Status WithContext(const absl::Status& status, std::string_view context);

}  // namespace ckptscope

#define CKPT_RETURN_IF_ERROR(expression) \
  CKPT_RETURN_IF_ERROR_NAMED(CKPT_JOIN(ckpt_status_, __COUNTER__), expression)

#define CKPT_ASSIGN_OR_RETURN(target, expression) \
  CKPT_ASSIGN_OR_RETURN_NAMED(CKPT_JOIN(ckpt_result_, __COUNTER__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and declarations.
#define CKPT_RETURN_IF_ERROR_NAMED(status, expression)                   \
  do {                                                                   \
    if (absl::Status status = (expression); !status.ok()) return status; \
  } while (false)

#define CKPT_ASSIGN_OR_RETURN_NAMED(result, target, expression) \
  auto result = (expression);                                   \
  if (!result.ok()) return result.status();                     \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define CKPT_JOIN(a, b) CKPT_JOIN_EXPANDED(a, b)
#define CKPT_JOIN_EXPANDED(a, b) a##b
