#include "core/output/input_files.h"

#include "core/storage/folder_changes.h"
#include "core/storage/storage.h"

namespace ckptscope {

void InputFiles::Add(const Save& save) {
  read_.insert(read_.end(), save.files.begin(), save.files.end());
  if (!save.state_file.empty()) state_files_.push_back(save.state_file);
}

void InputFiles::Add(const Address& address) {
  if (!address.empty()) read_.push_back(address);
}

void InputFiles::Add(const InputFiles& other) {
  read_.insert(read_.end(), other.read_.begin(), other.read_.end());
  state_files_.insert(state_files_.end(), other.state_files_.begin(), other.state_files_.end());
}

absl::Status InputFiles::CheckApartFrom(const std::filesystem::path& output) const {
  const Entry target = Stat(output).value_or(Entry());
  for (const std::vector<Address>* list : {&read_, &state_files_}) {
    for (const Address& address : *list) {
      const absl::StatusOr<Entry> input = Stat(address);
      if (!input.ok()) continue;
      const char* relation = nullptr;
      if (input->kind == Entry::Kind::kFolder && IsWithin(output, address.path()))
        relation = " lies in";
      if (target.kind == Entry::Kind::kFolder && IsWithin(address.path(), output))
        relation = " holds";
      if (input->identity == target.identity) relation = " is";
      if (relation != nullptr)
        return absl::InvalidArgumentError(output.string() + relation +
                                          " one of the inputs, which are never written");
    }
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
