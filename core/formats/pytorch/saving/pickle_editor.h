#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/formats/pytorch/contents.h"
#include "core/formats/pytorch/saving/node_maker.h"

namespace ckptscope {

// Moves, replaces, adds and removes the things in a pickle by their keys. All else keeps its place.
class PickleEditor {
 public:
  using Id = Pickle::Id;

  // `contents` must have the places. `root` goes before every key.
  PickleEditor(Pickle& pickle, const PickleContents& contents, const std::string& root);

  void Replace(const PicklePlace& place, Id node);
  void Remove(const PicklePlace& place);
  // Gives tensors new keys, by their position in the contents. A dict whose tensors all move is
  // renamed as a whole.
  void Rename(const std::map<size_t, std::string>& keys, const std::set<size_t>& dropped);
  // Adds to the innermost dict on the key's path. With `nests`, each further scope gets a dict of
  // its own.
  void Insert(const std::string& key, Id node, bool nests);
  // For a pickle that was built from keys alone. Names that are numbers become integers, or
  // positions in a list.
  void RestoreListsAndIds();
  void Finish();

 private:
  std::vector<Id>& ListOf(const PicklePlace& place);
  // Returns the old and the new key of each dict that is renamed.
  std::map<std::string, std::string> RenameDicts(const std::map<size_t, std::string>& keys,
                                                 const std::set<size_t>& dropped);
  bool RenameInPlace(const PicklePlace& place, const std::string& from, const std::string& to);
  void RenameInMetadata(Id dict, const std::map<std::string, std::string>& modules);

  Pickle& pickle_;
  const PickleContents& contents_;
  NodeMaker make_;
  std::map<std::string, Id> dicts_;  // By their key, with a slash at its end unless it is empty.
  std::set<Id> with_gaps_;
  std::set<Id> moved_from_;
  std::map<Id, std::map<std::string, std::string>> renamed_modules_;  // By their state dict.
};

// Python 2 gave an OrderedDict its entries as an argument. Call this before listing the places.
void ModernizeDicts(Pickle& pickle);

}  // namespace ckptscope
