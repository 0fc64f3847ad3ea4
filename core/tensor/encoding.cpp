#include "core/tensor/encoding.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace ckptscope {
namespace {

struct EncodingNames {
  std::mutex mutex;
  std::vector<std::string> names = {""};
};

EncodingNames& AllEncodingNames() {
  static EncodingNames all;
  return all;
}

}  // namespace

Encoding::Encoding(const std::string& name) {
  EncodingNames& all = AllEncodingNames();
  const std::scoped_lock lock(all.mutex);
  number_ = static_cast<uint16_t>(std::ranges::find(all.names, name) - all.names.begin());
  if (number_ == all.names.size()) all.names.push_back(name);
}

std::string Encoding::name() const {
  EncodingNames& all = AllEncodingNames();
  const std::scoped_lock lock(all.mutex);
  return all.names[number_];
}

}  // namespace ckptscope
