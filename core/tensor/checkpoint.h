#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/base/checksum.h"
#include "core/base/memo.h"
#include "core/base/status.h"
#include "core/base/work.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"
#include "core/tensor/slice_index.h"

namespace ckptscope {

// A position in Checkpoint::tensors(); it means nothing in another checkpoint.
enum class TensorId : uint32_t {};

constexpr size_t IndexOf(TensorId id) { return static_cast<size_t>(id); }
constexpr TensorId TensorAt(size_t index) { return static_cast<TensorId>(index); }

struct TensorInfo {
  std::string key;  // Any bytes.
  DType dtype = DType::kInvalid;
  Shape shape;  // Always valid.
  // The stored parts. They never overlap, but a healthy tensor may have gaps between them.
  absl::InlinedVector<Box, 1> slices;
  int64_t bytes = 0;
  // Why some or all of it cannot be read, as far as is known without reading it.
  absl::Status problem;

  int64_t StoredElementCount() const;
};

struct SliceRef {
  TensorId tensor{};
  size_t slice = 0;

  // A number that no other slice of the checkpoint has.
  size_t Hashable() const { return (IndexOf(tensor) << 32) | slice; }
};

// One element of a string tensor, of which only the beginning may have been asked for.
struct StringValue {
  std::string head;
  int64_t size = 0;
};

// Facts that only one format understands. The rest of the program carries them and never looks
// inside.
struct FormatData {
  FormatData() = default;
  FormatData(const FormatData&) = default;
  FormatData(FormatData&&) = default;
  FormatData& operator=(const FormatData&) = default;
  FormatData& operator=(FormatData&&) = default;
  virtual ~FormatData() = default;
};

using KeyValues = std::vector<std::pair<std::string, std::string>>;

class Checkpoint;

// A tensor in the checkpoint that stores or computes it, whatever views it is seen through. Two
// that are equal have the very same values.
struct Origin {
  const Checkpoint* checkpoint = nullptr;
  TensorId tensor{};

  auto operator<=>(const Origin&) const = default;
};

// The stored tensors behind a computed one.
struct StoredInputs {
  std::vector<Origin> tensors;
  mutable std::atomic<bool> were_verified = false;  // When they were last verified.
};

using ByteSink = absl::FunctionRef<absl::Status(std::string_view)>;

// What is known of a checkpoint without reading any values.
struct Listing {
  std::string format;               // For people: "V2 bundle".
  std::vector<TensorInfo> tensors;  // Sorted by key.
  std::vector<absl::Status> problems;
  KeyValues metadata;  // What the file says about itself.
  bool is_complete = true;
  bool has_checksums = false;
  bool is_big_endian = false;  // As stored, which is what the checksums are of.
};

// A set of named tensors. It never changes, and every method may be called from several threads at
// once. Reading a tensor never depends on another being sound.
//
// These are the primitives, on one stored slice in its own row-major order. Most callers want
// region.h, which hides the slicing, or the scan engine, which also verifies checksums.
class Checkpoint {
 public:
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  virtual ~Checkpoint() = default;

  const std::string& format() const { return listing_.format; }
  const KeyValues& metadata() const { return listing_.metadata; }
  // If not, damage to the values cannot be detected.
  bool has_checksums() const { return listing_.has_checksums; }
  bool is_big_endian() const { return listing_.is_big_endian; }

  // In the byte order of their keys.
  std::span<const TensorInfo> tensors() const { return listing_.tensors; }
  const TensorInfo& tensor(TensorId id) const { return listing_.tensors[IndexOf(id)]; }
  std::optional<TensorId> Find(std::string_view key) const;
  // The tensor must have an axis and a slice.
  const SliceIndex& SliceIndexOf(TensorId id) const;

  // What is wrong with the files, each cause once.
  std::span<const absl::Status> problems() const { return listing_.problems; }
  // False if part of the index is lost, so that tensors() may lack some that were saved.
  bool is_listing_complete() const { return listing_.is_complete; }

  // Fills `out` with little-endian numbers, from element `first` on. If `crc` is given, the bytes
  // they were read from are added to it, for VerifyChecksum.
  absl::Status ReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                            Checksum* crc = nullptr) const;

  // Checks what reading a whole numeric slice in order has given. It passes if the slice has no
  // checksum.
  virtual absl::Status VerifyChecksum(SliceRef /*slice*/, const Checksum& /*read*/) const {
    return absl::OkStatus();
  }
  // The checksum that the index stores for a slice. Equal checksums mean "probably equal".
  virtual std::optional<ChecksumValue> StoredChecksum(SliceRef /*slice*/) const {
    return std::nullopt;
  }

  // Reads at most `max_bytes` of each string. The slice's checksum is verified.
  absl::StatusOr<std::vector<StringValue>> ReadStrings(SliceRef slice, Extent elements,
                                                       int64_t max_bytes) const;

  // Verifies a slice that is not numeric, as far as its encoding is known.
  virtual absl::Status VerifyEncoded(SliceRef /*slice*/) const { return absl::OkStatus(); }

  // One, unless the tensor is joined from several.
  virtual std::vector<Origin> OriginsOf(TensorId tensor) const { return {{this, tensor}}; }
  // A computed tensor has no checksum of its own; these are the stored ones behind it. Null if
  // this checkpoint computes nothing.
  virtual const StoredInputs* stored_inputs() const { return nullptr; }

  // The stored bytes of a slice that is neither numbers nor strings, a piece at a time.
  virtual absl::Status ReadOpaque(SliceRef slice, ByteSink sink) const;

  // What the format's writer needs to copy the tensor faithfully. Usually null.
  virtual const FormatData* FormatDataOf(TensorId /*tensor*/) const { return nullptr; }

 protected:
  explicit Checkpoint(Listing listing) : listing_(std::move(listing)) {}

  // Called with arguments that have been checked.
  virtual absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                                      Checksum* crc) const = 0;
  virtual absl::StatusOr<std::vector<StringValue>> DoReadStrings(SliceRef slice, Extent elements,
                                                                 int64_t max_bytes) const;

 private:
  absl::Status CheckRange(SliceRef slice, Extent elements) const;

  Listing listing_;
  Memo<SliceIndex> slice_indexes_;
};

}  // namespace ckptscope
