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
#include "core/storage/file.h"
#include "core/tensor/dtype.h"
#include "core/tensor/encoding.h"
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
  // Set if the values are stored in blocks, such as Q4_K. They are read as `dtype`.
  Encoding encoding;
  Shape shape;  // Always valid.
  // The stored parts. They never overlap, but a healthy tensor may have gaps between them.
  absl::InlinedVector<Box, 1> slices;
  int64_t bytes = 0;
  // Why some or all of the tensor is unreadable, as far as is known without reading its values.
  absl::Status problem;

  int64_t StoredElementCount() const;
  // The encoding, or else the dtype.
  std::string TypeName() const;
  // Only the key is known. The dtype, the shape and the size were in a part that cannot be read.
  bool is_lost() const { return dtype == DType::kInvalid && !problem.ok(); }
};

struct SliceRef {
  TensorId tensor{};
  size_t slice = 0;

  // A number that no other slice of the checkpoint has.
  size_t Hashable() const { return (IndexOf(tensor) << 32) | slice; }
};

// One element of a string tensor. `head` may hold only the start of the string.
struct StringValue {
  std::string head;
  int64_t size = 0;
};

// Data that only one format understands. The rest of the program treats it as opaque.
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

// Identifies a tensor in the checkpoint that stores or computes it, beneath any views. Tensors with
// equal origins have identical values.
struct Origin {
  const Checkpoint* checkpoint = nullptr;
  TensorId tensor{};

  auto operator<=>(const Origin&) const = default;
  template <typename State>
  friend State AbslHashValue(State state, const Origin& origin) {
    return State::combine(std::move(state), origin.checkpoint, origin.tensor);
  }
};

// The stored tensors that a computed tensor is read from.
struct StoredInputs {
  std::vector<Origin> tensors;
  mutable std::atomic<bool> were_verified = false;  // The result of the last verification.
};

using ByteSink = absl::FunctionRef<absl::Status(std::string_view)>;

// A number, a boolean or a text that is stored beside the tensors, such as the epoch.
struct PlainValue {
  std::string key;
  std::string text;
  bool is_literal = false;  // The text is JSON, and not a string.
  bool is_float = false;    // Even if the text is a whole number.

  bool operator==(const PlainValue&) const = default;
};

// What a format that stores a program's objects knows about a tensor.
struct ObjectFacts {
  int64_t order = 0;                // In which the program created it; -1 if the format loses that.
  std::optional<TensorId> tied_to;  // The first tensor that is the very same memory.
  std::optional<bool> trainable;
};

// One file of a save that has several.
struct CheckpointPart {
  std::string file_name;
  std::shared_ptr<const Checkpoint> checkpoint;
  std::string root;  // For a side file, such as optimizer.pt, the scope that holds its keys.
};

// What is known of a checkpoint without reading any values.
struct Listing {
  std::string format;               // For display, such as "V2 bundle".
  std::vector<TensorInfo> tensors;  // Sorted by key.
  std::vector<absl::Status> problems;
  std::vector<PlainValue> metadata;  // What the file says about itself.
  bool is_complete = true;
  bool has_checksums = false;
  bool is_big_endian = false;  // The stored byte order, which the checksums cover.
  std::vector<PlainValue> values;
  std::vector<ObjectFacts> objects;          // One for each tensor, or none.
  std::vector<std::string> foreign_globals;  // What loading the file would import and may run.

  // What a writer needs in order to keep all that an edit does not touch.
  std::vector<CheckpointPart> parts;
  std::shared_ptr<const FormatData> data;  // Null for a kind of file that is only read.
};

// An immutable set of named tensors. Every method is thread-safe. Damage to one tensor never
// prevents reading another.
//
// These are low-level reads of one stored slice, in the slice's own row-major order. Most callers
// want region.h, which hides the slicing, or the scan engine, which also verifies checksums.
class Checkpoint {
 public:
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  virtual ~Checkpoint() = default;

  const std::string& format() const { return listing_.format; }
  const Listing& listing() const { return listing_; }
  const std::vector<PlainValue>& metadata() const { return listing_.metadata; }
  // Without checksums, damage to the values cannot be detected.
  bool has_checksums() const { return listing_.has_checksums; }
  bool is_big_endian() const { return listing_.is_big_endian; }

  // Sorted bytewise by key.
  std::span<const TensorInfo> tensors() const { return listing_.tensors; }
  const TensorInfo& tensor(TensorId id) const { return listing_.tensors[IndexOf(id)]; }
  std::optional<TensorId> Find(std::string_view key) const;
  // The tensor must have an axis and a slice.
  const SliceIndex& SliceIndexOf(TensorId id) const;

  // The problems with the files. Each cause is listed once.
  std::span<const absl::Status> problems() const { return listing_.problems; }
  // False if part of the index is lost, so that tensors() may lack some that were saved.
  bool is_listing_complete() const { return listing_.is_complete; }

  // Fills `out` with little-endian numbers, from element `first` on. If `crc` is given, the stored
  // bytes are added to it, for VerifyChecksum.
  absl::Status ReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                            Checksum* crc = nullptr) const;

  // Checks the checksum that was computed by reading a whole numeric slice in order. Passes if the
  // slice has no stored checksum.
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

  // Verifies a checksum that covers the whole file, as a .keras file has.
  virtual absl::Status VerifyFile(const Work& /*work*/) const { return absl::OkStatus(); }

  // Returns one origin, unless the tensor is joined from several tensors.
  virtual std::vector<Origin> OriginsOf(TensorId tensor) const { return {{this, tensor}}; }
  // A computed tensor has no checksum, so callers verify these stored inputs instead. Null if this
  // checkpoint computes nothing.
  virtual const StoredInputs* stored_inputs() const { return nullptr; }

  // Passes `sink` the stored bytes of a slice that is neither numbers nor strings, in chunks.
  virtual absl::Status ReadOpaque(SliceRef slice, ByteSink sink) const;

  // Where a stored slice lies, so that it can be downloaded ahead. The file is null if that is
  // unknown.
  virtual FileRange PlaceOf(SliceRef /*slice*/) const { return {}; }

  // What the format's writer needs to copy the tensor faithfully. Usually null.
  virtual const FormatData* FormatDataOf(TensorId /*tensor*/) const { return nullptr; }

 protected:
  explicit Checkpoint(Listing listing) : listing_(std::move(listing)) {}

  // The arguments have already been checked.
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
