#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/save.h"

namespace ckptscope {

// What an address that a user gave stands for.
struct Location {
  Address folder;                // The run, or the model's folder.
  std::vector<Save> saves;       // The save that is meant, and the others beside it. Never empty.
  std::optional<size_t> chosen;  // None if nothing favours one save.
  // The folder holds unrelated checkpoints and nothing says which is meant, so ask the user.
  bool is_ambiguous = false;
  // Why the choice may surprise, such as a state file that names a save that is gone.
  std::string note;

  static Location OfOne(Address folder, Save save);
  // Chooses the save with the highest number.
  static Location OfLatest(Address folder, std::vector<Save> saves);

  // The same, but a run of several saves is favoured over single files beside it, such as "best".
  static Location OfLongestRun(Address folder, std::vector<Save> saves);
  // Forgets the saves that are not in the chosen save's series.
  void KeepChosenRun();
  // The address of the last save in each series.
  std::vector<Address> LatestOfEachRun() const;
  // The save's path within the folder.
  std::string NameOf(const Save& save) const;
};

}  // namespace ckptscope
