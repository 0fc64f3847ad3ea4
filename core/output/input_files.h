#pragma once

#include <filesystem>
#include <vector>

#include <absl/status/status.h>

#include "core/model/save.h"

namespace ckptscope {

// The files and folders that an output must leave alone.
class InputFiles {
 public:
  InputFiles() = default;
  explicit InputFiles(const Save& save) { Add(save); }

  void Add(const Save& save);
  // An empty address is ignored.
  void Add(const Address& address);
  void Add(const InputFiles& other);

  // Without state files, which a live run rewrites at any time.
  const std::vector<Address>& read() const { return read_; }

  // Fails if `output` is an input, holds one or lies in one, also through a link or another
  // spelling.
  absl::Status CheckApartFrom(const std::filesystem::path& output) const;

 private:
  std::vector<Address> read_;
  std::vector<Address> state_files_;
};

}  // namespace ckptscope
