#include "core/formats/numpy/format.h"

#include "core/formats/numpy/npy.h"
#include "core/formats/numpy/writer.h"

namespace ckptscope {

const Format& NumPyFormat() {
  static const Format kFormat{.title = "NumPy",
                              .recognizes =
                                  [](std::string_view name, std::string_view head) {
                                    return head.starts_with(kNpyMagic) ||
                                           (head.starts_with("PK") && name.ends_with(".npz"));
                                  },
                              .open_array = OpenNpy,
                              .array_writers = {&kNpzWriter, &kNpyWriter}};
  return kFormat;
}

}  // namespace ckptscope
