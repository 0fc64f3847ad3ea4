#include "core/base/status.h"

#include <array>

#include <absl/strings/cord.h>
#include <fmt/format.h>

namespace ckptscope {
namespace {

constexpr const char* kFaultPayload = "ckptscope/fault";
constexpr const char* kPositionPayload = "ckptscope/position";
constexpr std::array<std::string_view, 5> kFaultNames = {"checksum", "truncated", "missing_shard",
                                                         "lfs_pointer", "damaged_index"};

// Clang and GCC mangle Cord's std::string constructor differently, so use a string_view instead.
absl::Cord CordOf(const std::string& text) { return absl::Cord(absl::string_view(text)); }

}  // namespace

absl::Status FaultError(Fault fault, const std::string& message) {
  absl::Status status = absl::DataLossError(message);
  status.SetPayload(kFaultPayload, CordOf(std::string(1, static_cast<char>(fault))));
  return status;
}

std::optional<Fault> FaultOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kFaultPayload);
  if (!payload) return std::nullopt;
  return static_cast<Fault>((*payload)[0]);
}

std::string_view FaultName(Fault fault) { return kFaultNames.at(static_cast<size_t>(fault)); }

absl::Status ErrorAt(size_t position, const std::string& message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kPositionPayload, CordOf(std::to_string(position)));
  return status;
}

std::optional<size_t> ErrorPositionOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kPositionPayload);
  return payload ? std::optional(std::stoul(std::string(*payload))) : std::nullopt;
}

std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

std::string ShortCauseOf(const absl::Status& status) {
  constexpr std::array kCauses = {"bad checksum", "file cut short", "file missing",
                                  "Git LFS pointer", "index damaged"};
  const std::optional<Fault> fault = FaultOf(status);
  return fault ? kCauses.at(static_cast<size_t>(*fault)) : "unreadable";
}

absl::Status WithContext(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  const std::string message = fmt::format("{}: {}", context, MessageOf(status));
  if (const auto fault = FaultOf(status)) return FaultError(*fault, message);
  return {status.code(), message};
}

absl::Status CaughtException() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("there is not enough memory for that");
  } catch (const std::exception& error) {
    return absl::InternalError(std::string("an unexpected error occurred: ") + error.what());
  } catch (...) {
    return absl::InternalError("an unexpected error occurred");
  }
}

}  // namespace ckptscope
