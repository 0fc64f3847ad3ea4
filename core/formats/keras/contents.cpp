#include "core/formats/keras/contents.h"

#include <set>

namespace ckptscope {

std::vector<std::string> KerasContents::ListOf(std::string_view group,
                                               const std::string& name) const {
  const auto found = groups.find(group);
  if (found == groups.end()) return {};
  const Attributes& attributes = found->second;
  if (attributes.contains(name)) return attributes.at(name);
  std::vector<std::string> list;
  for (int piece = 0; attributes.contains(name + std::to_string(piece)); ++piece)
    std::ranges::copy(attributes.at(name + std::to_string(piece)), std::back_inserter(list));
  return list;
}

std::string KerasContents::TextOf(std::string_view group, const std::string& name) const {
  const std::vector<std::string> list = ListOf(group, name);
  return list.empty() ? "" : list.front();
}

KerasContents KerasContentsOf(const Checkpoint& checkpoint) {
  KerasContents all;
  std::set<const KerasContents*> seen;
  for (size_t i = 0; i < checkpoint.tensors().size(); ++i) {
    const auto* own = dynamic_cast<const KerasContents*>(checkpoint.FormatDataOf(TensorAt(i)));
    if (own == nullptr || !seen.insert(own).second) continue;
    for (const auto& [path, attributes] : own->groups)
      all.groups[path].insert(attributes.begin(), attributes.end());
    all.config = own->config;
    all.members = own->members;
    all.stores.push_back(own->stores.front());
  }
  return all;
}

}  // namespace ckptscope
