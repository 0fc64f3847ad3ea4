#include "core/formats/numpy/writer.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/output/array_writer.h"
#include "core/storage/new_file.h"
#include "core/storage/zip_writer.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

std::optional<DType> NumpyDTypeFor(DType dtype) {
  if (KindOf(dtype) == DTypeKind::kOpaque) return std::nullopt;
  return dtype == DType::kBFloat16 ? DType::kFloat32 : PlainDType(dtype);
}

// Returns a member name that stays inside the target folder, whichever tool unpacks the archive.
std::string ArchiveName(const std::string& name) {
  std::vector<std::string> parts =
      absl::StrSplit(absl::StrReplaceAll(Printable(name), {{"\\", "%5C"}}), '/');
  for (std::string& part : parts) {
    if (part.empty() || part == "." || part == "..") part.insert(part.begin(), '_');
  }
  if (parts[0].size() > 1 && parts[0][1] == ':') parts[0] = "_" + parts[0];  // A drive, on Windows.
  return absl::StrJoin(parts, "/");
}

// NumPy strings have a fixed width, and lose trailing zero bytes.
absl::StatusOr<int64_t> StringWidthOf(const Array& array, const Work& work) {
  if (array.written_as != DType::kString) return 0;
  int64_t width = 1;
  bool ends_in_zero = false;
  CKPT_RETURN_IF_ERROR(ForEachRegion(*array.checkpoint, array.tensor, WholeBox(array.info().shape),
                                     work, [&](const Region& region, int64_t) {
                                       for (const StringValue& value : region.strings) {
                                         width = std::max(width, value.size);
                                         ends_in_zero = ends_in_zero || value.head.ends_with('\0');
                                       }
                                       return true;
                                     }));
  if (!ends_in_zero) return width;
  return absl::InvalidArgumentError(fmt::format(
      "{} has a string that ends in a zero byte, which NumPy would drop; leave it out, or use .csv",
      Quoted(array.name)));
}

std::string HeaderOf(const Array& array, int64_t string_width) {
  constexpr std::string_view kKindLetters = "fiubcS";  // In the order of DTypeKind.
  const int64_t width = string_width + WidthOf(array.written_as);
  const Shape& shape = array.info().shape;
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 WidthOf(array.written_as) > 1 ? '<' : '|',
                                 kKindLetters[static_cast<size_t>(KindOf(array.written_as))], width,
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr size_t kPreamble = 10;
  text.append(63 - ((kPreamble + text.size()) % 64), ' ').push_back('\n');
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

absl::Status WriteNpy(std::span<const Array> arrays, NewFile& file, const Work& work) {
  if (arrays.size() > 1) {
    return absl::InvalidArgumentError(fmt::format(
        "an .npy file holds one array, but there are {}; use .npz, or choose one", arrays.size()));
  }
  CKPT_ASSIGN_OR_RETURN(const int64_t string_width, StringWidthOf(arrays[0], work));
  CKPT_RETURN_IF_ERROR(file.Append(HeaderOf(arrays[0], string_width)));
  return StreamArray(
      arrays[0], [&](std::string_view bytes) { return file.Append(bytes); }, work, string_width);
}

// NumPy looks up a name both with and without ".npy", and zip limits the length of a name.
absl::Status CheckArchiveNames(std::span<const Array> arrays) {
  constexpr size_t kLongestName = 65'535 - 4;
  absl::flat_hash_set<std::string_view> names;
  for (const Array& array : arrays) names.insert(array.name);
  for (const Array& array : arrays) {
    if (array.name.size() > kLongestName)
      return absl::OutOfRangeError(Quoted(array.name) +
                                   " is too long a name for an .npz file; use .safetensors");
    if (names.contains(array.name + ".npy")) {
      return absl::InvalidArgumentError(fmt::format(
          "NumPy cannot tell {} from {} in an .npz file; use .safetensors, or leave one out",
          Quoted(array.name), Quoted(array.name + ".npy")));
    }
  }
  return absl::OkStatus();
}

absl::Status WriteNpz(std::span<const Array> arrays, NewFile& file, const Work& work) {
  CKPT_RETURN_IF_ERROR(CheckArchiveNames(arrays));
  ZipWriter archive(file);
  for (const Array& array : arrays) {
    CKPT_ASSIGN_OR_RETURN(const int64_t string_width, StringWidthOf(array, work));
    const std::string header = HeaderOf(array, string_width);
    const int64_t size = std::ssize(header) + (ElementCount(array.info().shape) *
                                               (string_width + WidthOf(array.written_as)));
    CKPT_RETURN_IF_ERROR(archive.Add(array.name + ".npy", size, [&]() -> absl::StatusOr<uint32_t> {
      Checksum crc;
      const auto append = [&](std::string_view bytes) {
        crc.Add(ChecksumKind::kCrc32, std::as_bytes(std::span(bytes)));
        return file.Append(bytes);
      };
      CKPT_RETURN_IF_ERROR(append(header));
      CKPT_RETURN_IF_ERROR(StreamArray(array, append, work, string_width));
      return crc.value();
    }));
  }
  return archive.Finish();
}

}  // namespace

const ArrayWriter kNpzWriter{"NumPy archive", ".npz", NumpyDTypeFor, ArchiveName, WriteNpz};
const ArrayWriter kNpyWriter{"One NumPy array", ".npy", NumpyDTypeFor,
                             [](const std::string& name) { return name; }, WriteNpy};

}  // namespace ckptscope
