#pragma once

#include <map>

#include "core/storage/file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// What a Keras file holds besides its tensors. Every tensor gives it as its FormatData.
struct KerasContents : FormatData {
  using Attributes = std::map<std::string, std::vector<std::string>, std::less<>>;
  struct Member {
    std::string name;
    std::shared_ptr<const File> file;
    uint32_t crc = 0;
  };

  // The attributes that hold text, by the group's path. The root has the empty path.
  std::map<std::string, Attributes, std::less<>> groups;
  std::shared_ptr<const File> config;               // Null if there is no config.json.
  std::vector<Member> members;                      // Of a zip.
  std::vector<std::shared_ptr<const File>> stores;  // The HDF5 files: one, or the shards.

  // Joins the pieces "name0", "name1", … into which Keras cuts a long list.
  std::vector<std::string> ListOf(std::string_view group, const std::string& name) const;
  std::string TextOf(std::string_view group, const std::string& name) const;
};

// Of all the shards together.
KerasContents KerasContentsOf(const Checkpoint& checkpoint);

}  // namespace ckptscope
