#include "core/formats/keras/hdf5_texts.h"

#include "core/storage/file_cursor.h"

namespace ckptscope {
namespace {

// A length of four bytes, the heap's address, and the object's number in four more.
constexpr int64_t kReferenceBytes = 16;

// A type into which texts of variable length convert by staying as they are stored.
hid_t RegisterReferenceType() {
  const hid_t reference = H5Tcreate(H5T_OPAQUE, kReferenceBytes);
  const Hdf5Id text(H5Tcopy(H5T_C_S1));
  H5Tset_size(*text, H5T_VARIABLE);
  const auto keep = [](hid_t, hid_t, H5T_cdata_t*, size_t, size_t, size_t, void*, void*, hid_t) {
    return 0;
  };
  H5Tregister(H5T_PERS_SOFT, "reference", *text, reference, keep);
  return reference;
}

}  // namespace

std::optional<GlobalHeap> ReadGlobalHeap(const File& file, int64_t start) {
  constexpr int64_t kHeader = 16;
  if (!ByteRange{start, kHeader}.FitsIn(file.size())) return std::nullopt;
  FileCursor cursor(file, {start, file.size() - start});
  cursor.Skip(8);
  auto left = static_cast<int64_t>(std::min<uint64_t>(cursor.ReadFixed(8), INT64_MAX)) - kHeader;
  GlobalHeap objects;
  while (left >= kHeader && cursor.ok()) {
    const auto number = static_cast<uint16_t>(cursor.ReadFixed(8));
    const uint64_t length = cursor.ReadFixed(8);
    if (std::cmp_greater(length, left)) return std::nullopt;
    // Object 0 is the free space, whose length includes its header.
    const uint64_t step = number == 0 ? length : kHeader + ((length + 7) / 8 * 8);
    if (step < kHeader || std::cmp_greater(step, left)) return std::nullopt;
    if (number != 0) objects[number] = {cursor.position(), static_cast<int64_t>(length)};
    cursor.Skip(step - kHeader);
    left -= static_cast<int64_t>(step);
  }
  return cursor.ok() ? std::optional(std::move(objects)) : std::nullopt;
}

Hdf5Texts::Hdf5Texts(const File& file, hid_t opened) : file_(file) {
  hsize_t user_block = 0;
  H5Pget_userblock(*Hdf5Id(H5Fget_create_plist(opened)), &user_block);
  base_ = static_cast<int64_t>(user_block);
}

std::vector<std::string> Hdf5Texts::Of(hid_t attribute) {
  const Hdf5Id type(H5Aget_type(attribute));
  const int64_t count = H5Sget_simple_extent_npoints(*Hdf5Id(H5Aget_space(attribute)));
  const auto width = static_cast<int64_t>(H5Tget_size(*type));
  if (H5Tget_class(*type) != H5T_STRING || count < 1 || width < 1 || count > budget_ / (width + 32))
    return {};
  budget_ -= count * (width + 32);
  if (H5Tis_variable_str(*type) > 0) return OfVariableLength(attribute, count);
  std::string padded(count * width, '\0');
  if (H5Aread(attribute, *type, padded.data()) < 0) return {};
  std::vector<std::string> texts;
  for (int64_t i = 0; i < count; ++i) {
    const std::string_view own = std::string_view(padded).substr(i * width, width);
    texts.emplace_back(own.substr(0, own.find('\0')));
  }
  return texts;
}

std::vector<std::string> Hdf5Texts::OfVariableLength(hid_t attribute, int64_t count) {
  static const hid_t kReference = RegisterReferenceType();
  std::string bytes(count * kReferenceBytes, '\0');
  if (H5Aget_storage_size(attribute) != bytes.size() ||
      H5Aread(attribute, kReference, bytes.data()) < 0)
    return {};
  const std::shared_ptr<const File> references = MemoryFile(file_.path(), std::move(bytes));
  FileCursor cursor(*references, {0, references->size()});
  std::vector<std::string> texts(count);
  for (std::string& text : texts) {
    const int64_t length = cursor.ReadFixed32();
    const int64_t start =
        base_ + static_cast<int64_t>(std::min<uint64_t>(cursor.ReadFixed(8), file_.size()));
    const uint32_t number = cursor.ReadFixed32();
    if (length == 0) continue;
    if (!heaps_.contains(start))
      heaps_[start] = ReadGlobalHeap(file_, start).value_or(GlobalHeap());
    const auto object = heaps_[start].find(number);
    if (object == heaps_[start].end() || object->second.size != length || length > budget_)
      return {};
    budget_ -= length;
    text = file_.ReadString(object->second).value_or("");
  }
  return texts;
}

}  // namespace ckptscope
