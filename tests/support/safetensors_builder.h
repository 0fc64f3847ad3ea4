#pragma once

#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {

// The header is stored as it is, whether or not it is valid.
inline std::string SafetensorsBytes(const std::string& header, const std::string& data = "") {
  return BytesOf(std::vector<uint64_t>{header.size()}) + header + data;
}

// Writes float32 vectors, and makes the folder if it is missing. Returns `file`.
inline fs::path WriteSafetensorsFile(const fs::path& file,
                                     const std::map<std::string, std::vector<float>>& tensors,
                                     const std::string& metadata = "null") {
  std::string header = R"({"__metadata__":)" + metadata;
  std::string data;
  for (const auto& [name, values] : tensors) {
    const size_t begin = data.size();
    data += BytesOf(values);
    header += fmt::format(R"(,"{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{},{}]}})", name,
                          values.size(), begin, data.size());
  }
  fs::create_directories(file.parent_path());
  WriteBytes(file, SafetensorsBytes(header + "}", data));
  return file;
}

}  // namespace ckptscope::test
