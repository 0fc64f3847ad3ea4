#include "core/formats/keras/saving/hdf5_attributes.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/formats/keras/hdf5_file.h"

namespace ckptscope {
namespace {

bool WriteAttribute(hid_t object, const std::string& name, hid_t type, hid_t space,
                    const void* data) {
  const Hdf5Id attribute(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  return attribute.ok() &&
         (H5Sget_simple_extent_npoints(space) == 0 || H5Awrite(*attribute, type, data) >= 0);
}

bool WriteTexts(hid_t object, const std::string& name, const std::vector<std::string>& texts,
                hid_t like, bool is_scalar) {
  const hsize_t count = texts.size();
  const Hdf5Id space(H5Screate_simple(is_scalar && count == 1 ? 0 : 1, &count, nullptr));
  // That is how h5py spells an empty list.
  if (texts.empty()) return WriteAttribute(object, name, H5T_IEEE_F64LE, *space, nullptr);
  const Hdf5Id type(H5Tcopy(like));
  if (H5Tis_variable_str(like) > 0) {
    std::vector<const char*> starts(count);
    std::ranges::transform(texts, starts.begin(),
                           [](const std::string& text) { return text.c_str(); });
    return WriteAttribute(object, name, *type, *space, static_cast<const void*>(starts.data()));
  }
  const size_t width =
      std::max(H5Tget_size(like), std::ranges::max(texts, {}, &std::string::size).size());
  H5Tset_size(*type, width);
  std::string padded;
  for (const std::string& text : texts) padded.append(text).append(width - text.size(), '\0');
  return WriteAttribute(object, name, *type, *space, padded.data());
}

absl::StatusOr<bool> CopyAttribute(hid_t attribute, const std::string& name, Hdf5Texts& reader,
                                   hid_t to, TextChanger change) {
  constexpr int64_t kLargest = 64 << 20;
  const Hdf5Id type(H5Aget_type(attribute));
  const Hdf5Id space(H5Aget_space(attribute));
  const int64_t count = H5Sget_simple_extent_npoints(*space);
  if (H5Tget_class(*type) == H5T_STRING && count > 0) {
    std::vector<std::string> texts = reader.Of(attribute);
    if (texts.empty()) return false;
    CKPT_ASSIGN_OR_RETURN(const bool is_kept, change(name, texts));
    return !is_kept || WriteTexts(to, name, texts, *type, H5Sget_simple_extent_ndims(*space) == 0);
  }
  const auto width = static_cast<int64_t>(H5Tget_size(*type));
  const bool is_plain =
      H5Tdetect_class(*type, H5T_VLEN) == 0 && H5Tdetect_class(*type, H5T_REFERENCE) == 0;
  if (count < 0 || width < 1 || count > kLargest / width || (count > 0 && !is_plain)) return false;
  std::string bytes(count * width, '\0');
  return (count == 0 || H5Aread(attribute, *type, bytes.data()) >= 0) &&
         WriteAttribute(to, name, *Hdf5Id(H5Tcopy(*type)), *space, bytes.data());
}

}  // namespace

absl::Status CopyAttributes(hid_t from, Hdf5Texts& reader, hid_t to, TextChanger change) {
  // Listing them crashes the library if one is damaged, whereas a search that finds nothing reads
  // them all and fails.
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* out) {
    static_cast<std::vector<std::string>*>(out)->emplace_back(name);
    return 0;
  };
  if (H5Aexists(from, "\1") < 0 ||
      H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &names) < 0)
    return FaultError(Fault::kDamagedIndex, "its attributes are damaged");
  for (const std::string& name : names) {
    if (H5Aexists(to, name.c_str()) > 0) continue;
    CKPT_ASSIGN_OR_RETURN(
        const bool is_done,
        CopyAttribute(*Hdf5Id(H5Aopen(from, name.c_str(), H5P_DEFAULT)), name, reader, to, change));
    if (!is_done)
      return absl::InvalidArgumentError(
          fmt::format("its attribute {} is damaged, or cannot be copied", Quoted(name)));
  }
  return absl::OkStatus();
}

void AddTextAttribute(hid_t object, const char* name, const std::string& text) {
  const Hdf5Id type(H5Tcopy(H5T_C_S1));
  H5Tset_size(*type, H5T_VARIABLE);
  H5Tset_cset(*type, H5T_CSET_UTF8);
  WriteTexts(object, name, {text}, *type, true);
}

}  // namespace ckptscope
