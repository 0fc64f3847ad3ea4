#pragma once

#include <map>

#include "core/formats/keras/hdf5_file.h"

namespace ckptscope {

// Where each object of a global heap lies, by its number. None if the heap is damaged.
using GlobalHeap = std::map<uint32_t, ByteRange>;
std::optional<GlobalHeap> ReadGlobalHeap(const File& file, int64_t start);

// Reads the texts of attributes. Those of variable length lie in global heaps, and the library
// crashes on a damaged reference to one, so this follows the references itself. Needs the lock.
class Hdf5Texts {
 public:
  Hdf5Texts(const File& file, hid_t opened);

  // Empty if the attribute is damaged or holds no text.
  std::vector<std::string> Of(hid_t attribute);

 private:
  std::vector<std::string> OfVariableLength(hid_t attribute, int64_t count);

  const File& file_;
  int64_t base_ = 0;
  int64_t budget_ = 256 << 20;  // For all texts together.
  std::map<int64_t, GlobalHeap> heaps_;
};

}  // namespace ckptscope
