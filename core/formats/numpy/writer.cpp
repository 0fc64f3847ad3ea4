#include "core/formats/numpy/writer.h"

#include <algorithm>
#include <deque>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <zip.h>

#include "core/base/text.h"
#include "core/output/array_writer.h"
#include "core/storage/new_file.h"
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
  return AppendAll(ArrayStream(arrays[0], work, string_width), file);
}

// libzip pulls each member's bytes through this callback when the archive is closed.
struct Member {
  ArrayStream stream;
  std::string pending;
  uint64_t size;
  absl::Status* failure;
  size_t given = 0;

  zip_int64_t Read(char* out, size_t most) {
    if (given == pending.size()) {
      absl::StatusOr<std::string> next = stream.Next();
      failure->Update(next.status());
      if (!next.ok()) return -1;
      next->swap(pending);
      given = 0;
    }
    const size_t count = pending.copy(out, most, given);
    given += count;
    return static_cast<zip_int64_t>(count);
  }

  static zip_int64_t Serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    Member& member = *static_cast<Member*>(self);
    if (command == ZIP_SOURCE_READ) return member.Read(static_cast<char*>(data), length);
    if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
    if (command == ZIP_SOURCE_STAT) {
      auto* info = static_cast<zip_stat_t*>(data);
      info->size = member.size;
      info->valid |= ZIP_STAT_SIZE;
      return sizeof(zip_stat_t);
    }
    if (command == ZIP_SOURCE_ERROR) {
      const zip_error_t error{.zip_err = ZIP_ER_READ};
      return zip_error_to_data(&error, data, length);
    }
    return 0;
  }
};

// libzip writes the archive through this callback, and seeks back to fill in each member's header.
struct Archive {
  NewFile* file;
  absl::Status* failure;
  zip_uint64_t position = 0;
  zip_uint64_t size = 0;

  zip_int64_t Write(std::string_view bytes) {
    const std::string_view overwritten = bytes.substr(0, size - position);
    if (!overwritten.empty())
      failure->Update(file->Overwrite(static_cast<int64_t>(position), overwritten));
    failure->Update(file->Append(bytes.substr(overwritten.size())));
    position += bytes.size();
    size = std::max(size, position);
    return failure->ok() ? std::ssize(bytes) : -1;
  }

  static zip_int64_t Serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    Archive& archive = *static_cast<Archive*>(self);
    zip_error_t error{.zip_err = ZIP_ER_WRITE};
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_WRITE:
        return archive.Write({static_cast<const char*>(data), length});
      case ZIP_SOURCE_TELL_WRITE:
        return static_cast<zip_int64_t>(archive.position);
      case ZIP_SOURCE_SEEK_WRITE:
        archive.position =
            zip_source_seek_compute_offset(archive.position, archive.size, data, length, &error);
        return archive.position <= archive.size ? 0 : -1;
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error, data, length);
      default:
        return 0;
    }
  }
};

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
  const auto cannot_write = [&](const char* why) {
    return absl::UnavailableError(fmt::format("cannot write {}: {}", file.path().string(), why));
  };
  absl::Status failure;
  std::deque<Member> members;
  Archive output{&file, &failure};
  zip_source_t* sink = zip_source_function_create(Archive::Serve, &output, nullptr);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(sink, ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(sink);
    return cannot_write("it cannot be opened as an archive");
  }
  for (const Array& array : arrays) {
    CKPT_ASSIGN_OR_RETURN(const int64_t string_width, StringWidthOf(array, work));
    const std::string header = HeaderOf(array, string_width);
    const uint64_t size = header.size() + (ElementCount(array.info().shape) *
                                           (string_width + WidthOf(array.written_as)));
    members.push_back({ArrayStream(array, work, string_width), header, size, &failure});
    zip_source_t* source = zip_source_function(archive.get(), Member::Serve, &members.back());
    const zip_int64_t index =
        zip_file_add(archive.get(), (array.name + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) != 0)
      return cannot_write(zip_strerror(archive.get()));
  }
  if (zip_close(archive.get()) != 0)
    return failure.ok() ? cannot_write(zip_strerror(archive.get())) : failure;
  std::ignore = archive.release();  // zip_close has freed the archive.
  return absl::OkStatus();
}

}  // namespace

const ArrayWriter kNpzWriter{"NumPy archive", ".npz", NumpyDTypeFor, ArchiveName, WriteNpz};
const ArrayWriter kNpyWriter{"One NumPy array", ".npy", NumpyDTypeFor,
                             [](const std::string& name) { return name; }, WriteNpy};

}  // namespace ckptscope
