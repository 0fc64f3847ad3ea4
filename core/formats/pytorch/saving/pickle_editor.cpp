#include "core/formats/pytorch/saving/pickle_editor.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/strings/numbers.h>

#include "core/model/meaning.h"

namespace ckptscope {
namespace {

constexpr Pickle::Id kGap = UINT32_MAX;

bool IsDictNode(const Pickle& pickle, Pickle::Id id) {
  return pickle[id].kind == Pickle::Kind::kDict ||
         IsAnyOf(pickle.CalleeOf(pickle[id]),
                 {"collections.OrderedDict", "collections.defaultdict"});
}

// If two keys differ in one scope alone, that scope's two keys.
std::optional<std::pair<std::string, std::string>> RenamedScopeOf(const std::string& from,
                                                                  const std::string& to) {
  const size_t same = std::ranges::mismatch(from, to).in1 - from.begin();
  const size_t old_end = from.find('/', same);
  const size_t new_end = to.find('/', same);
  if (old_end == std::string::npos || new_end == std::string::npos ||
      from.substr(old_end) != to.substr(new_end))
    return std::nullopt;
  return std::pair(from.substr(0, old_end), to.substr(0, new_end));
}

std::string ModuleOf(const std::string& name) {
  return name.find('.') != std::string::npos ? name.substr(0, name.rfind('.')) : "";
}

}  // namespace

void ModernizeDicts(Pickle& pickle) {
  const Pickle::Id no_arguments = pickle.Add({Pickle::Kind::kTuple});
  for (Pickle::Id id = 0; id < no_arguments; ++id) {
    const Pickle::Node& given = pickle.Argument(pickle[id], 0);
    if (pickle.CalleeOf(pickle[id]) != "collections.OrderedDict" || given.items.empty()) continue;
    std::vector<Pickle::Id> entries;
    for (const Pickle::Id pair : given.items) {
      if (pickle[pair].items.size() == 2)
        std::ranges::copy(pickle[pair].items, std::back_inserter(entries));
    }
    Pickle::Node& dict = pickle.At(id);
    dict.entries.insert(dict.entries.begin(), entries.begin(), entries.end());
    dict.arguments = no_arguments;
  }
}

PickleEditor::PickleEditor(Pickle& pickle, const PickleContents& contents, const std::string& root)
    : pickle_(pickle), contents_(contents), make_(pickle) {
  for (const auto& [key, place] : contents.other_places) {
    if (IsDictNode(pickle, place.node)) dicts_[key.empty() ? key : key + '/'] = place.node;
  }
  if (pickle.root_id() != 0) return;
  pickle.set_root(dicts_[root.empty() ? root : root + '/'] = make_.Dict());
}

std::vector<Pickle::Id>& PickleEditor::ListOf(const PicklePlace& place) {
  return place.is_item ? pickle_.At(place.holder).items : pickle_.At(place.holder).entries;
}

void PickleEditor::Replace(const PicklePlace& place, Id node) {
  if (place.holder == 0) {
    pickle_.set_root(node);
  } else if (Id& slot = ListOf(place)[place.position]; slot != kGap) {
    slot = node;
  }
}

void PickleEditor::Remove(const PicklePlace& place) {
  if (place.holder == 0) {
    pickle_.set_root(dicts_[""] = make_.Dict());
    return;
  }
  std::vector<Id>& list = ListOf(place);
  list[place.position] = kGap;
  if (!place.is_item) list[place.position - 1] = kGap;
  with_gaps_.insert(place.holder);
}

std::map<std::string, std::string> PickleEditor::RenameDicts(
    const std::map<size_t, std::string>& keys, const std::set<size_t>& dropped) {
  std::map<std::string, std::string> scopes;
  for (const auto& [tensor, key] : keys) {
    if (auto scope = RenamedScopeOf(contents_.tensors[tensor].first, key))
      scopes.insert(*std::move(scope));
  }
  std::erase_if(scopes, [&](const auto& scope) {
    const auto& [from, to] = scope;
    for (size_t i = 0; i < contents_.tensors.size(); ++i) {
      const std::string& key = contents_.tensors[i].first;
      if (key.starts_with(from + '/') && !dropped.contains(i) &&
          (!keys.contains(i) || keys.at(i) != to + key.substr(from.size())))
        return true;
    }
    const auto place = contents_.other_places.find(from);
    return place == contents_.other_places.end() || contents_.other_places.contains(to) ||
           !RenameInPlace(place->second, from, to);
  });
  for (const auto& [from, to] : scopes) {
    if (const auto dict = dicts_.extract(from + '/')) dicts_[to + '/'] = dict.mapped();
  }
  return scopes;
}

bool PickleEditor::RenameInPlace(const PicklePlace& place, const std::string& from,
                                 const std::string& to) {
  if (place.holder == 0 || place.is_item || place.is_member ||
      ListOf(place)[place.position] == kGap)
    return false;
  const std::string old_name = pickle_[ListOf(place)[place.position - 1]].text;
  if (old_name.empty() || !from.ends_with(old_name)) return false;
  const std::string scope = from.substr(0, from.size() - old_name.size());
  if (!to.starts_with(scope)) return false;
  const std::string name = to.substr(scope.size());
  if (name.find('/') != std::string::npos && old_name.find('/') == std::string::npos) return false;
  const Id text = make_.Text(name);
  ListOf(place)[place.position - 1] = text;
  renamed_modules_[place.holder][ModuleOf(old_name)] = ModuleOf(name);
  return true;
}

void PickleEditor::Rename(const std::map<size_t, std::string>& keys,
                          const std::set<size_t>& dropped) {
  const std::map<std::string, std::string> scopes = RenameDicts(keys, dropped);
  for (const auto& [tensor, key] : keys) {
    const std::string& old = contents_.tensors[tensor].first;
    const PicklePlace& place = contents_.tensor_places[tensor];
    const auto scope = RenamedScopeOf(old, key);
    // A module's code knows its members by name, so they stay, and the writer then refuses.
    if ((scope && scopes.contains(scope->first)) || place.is_member ||
        RenameInPlace(place, old, key))
      continue;
    const Id node = place.holder == 0 ? pickle_.root_id() : ListOf(place)[place.position];
    if (node == kGap) continue;
    place.is_item ? Replace(place, 0) : Remove(place);
    moved_from_.insert(place.holder);
    Insert(key, node, true);
  }
}

void PickleEditor::Insert(const std::string& key, Id node, bool nests) {
  const auto add = [&](Id dict, size_t start, size_t end, Id value) {
    const Id name = make_.Text(key.substr(start, end - start));
    pickle_.At(dict).entries.insert(pickle_.At(dict).entries.end(), {name, value});
  };
  size_t start = key.rfind('/') + 1;
  while (start > 0 && !dicts_.contains(key.substr(0, start)))
    start = start > 1 ? key.rfind('/', start - 2) + 1 : 0;
  const auto found = dicts_.find(key.substr(0, start));
  if (found == dicts_.end()) return;
  Id dict = found->second;
  for (size_t end = key.find('/', start); nests && end != std::string::npos && end > start;
       end = key.find('/', start)) {
    const Id inner = dicts_[key.substr(0, end + 1)] = make_.Dict();
    add(std::exchange(dict, inner), std::exchange(start, end + 1), end, inner);
  }
  add(dict, start, key.size(), node);
}

void PickleEditor::RestoreListsAndIds() {
  for (const auto& [key, id] : dicts_) {
    std::map<int64_t, Id> by_number;
    const std::vector<Id> entries = pickle_[id].entries;
    for (size_t i = 0; i < entries.size(); i += 2) {
      const std::string& name = pickle_[entries[i]].text;
      if (int64_t number = 0; absl::SimpleAtoi(name, &number) && std::to_string(number) == name)
        by_number[number] = entries[i + 1];
    }
    if (by_number.empty() || 2 * by_number.size() != entries.size()) continue;
    // An optimizer's state is a dict by the ids of its parameters.
    const bool is_list = !('/' + key).ends_with("/state/") && by_number.begin()->first == 0 &&
                         by_number.rbegin()->first + 1 == std::ssize(by_number);
    Pickle::Node node{is_list ? Pickle::Kind::kList : Pickle::Kind::kDict};
    for (const auto& [number, value] : by_number) {
      if (!is_list) node.entries.push_back(make_.Integer(number));
      (is_list ? node.items : node.entries).push_back(value);
    }
    pickle_.At(id) = std::move(node);
  }
}

// A state dict records the version of each module under its name, and load_state_dict asks for it.
void PickleEditor::RenameInMetadata(Id dict, const std::map<std::string, std::string>& modules) {
  const Pickle::Node& found = pickle_.Field(pickle_[pickle_[dict].state], "_metadata");
  const auto metadata = static_cast<Id>(&found - pickle_.nodes().data());
  std::vector<Id> entries = found.entries;
  std::set<std::string> names;
  for (size_t i = 0; i < entries.size(); i += 2) names.insert(pickle_[entries[i]].text);
  for (size_t i = 0; i < entries.size(); i += 2) {
    const auto renamed = modules.find(pickle_[entries[i]].text);
    if (renamed != modules.end() && !renamed->first.empty() && names.insert(renamed->second).second)
      entries[i] = make_.Text(renamed->second);
  }
  pickle_.At(metadata).entries = std::move(entries);
}

void PickleEditor::Finish() {
  // A dict whose tensors have all moved out goes too.
  for (const auto& [key, place] : contents_.other_places) {
    const std::vector<Id>& entries = pickle_[place.node].entries;
    if (moved_from_.contains(place.node) && place.holder != 0 && !place.is_item &&
        IsDictNode(pickle_, place.node) && std::ranges::count(entries, kGap) == std::ssize(entries))
      Remove(place);
  }
  for (const Id holder : with_gaps_) {
    std::erase(pickle_.At(holder).items, kGap);
    std::erase(pickle_.At(holder).entries, kGap);
  }
  for (const auto& [dict, modules] : renamed_modules_) RenameInMetadata(dict, modules);
}

}  // namespace ckptscope
