#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/ckpt.h"

namespace ckptscope::test {

// What the command prints with --json. It throws if the command refuses.
inline nlohmann::json CkptJson(std::vector<std::string> arguments) {
  arguments.emplace_back("--json");
  const Result result = Ckpt(arguments);
  if (result.status > 1) throw std::runtime_error(result.err);
  return nlohmann::json::parse(result.out);
}

// The first of `list` whose `field` holds `part`. It throws if there is none.
inline nlohmann::json EntryWith(const nlohmann::json& list, const char* field,
                                const std::string& part) {
  for (const nlohmann::json& entry : list) {
    if (entry.value(field, "").find(part) != std::string::npos) return entry;
  }
  throw std::runtime_error("no " + part + " in " + list.dump());
}

// The field of each entry, by the entry's "key".
inline std::map<std::string, nlohmann::json> FieldByKey(const nlohmann::json& list,
                                                        const char* field) {
  std::map<std::string, nlohmann::json> fields;
  for (const nlohmann::json& entry : list) {
    if (entry.contains(field)) fields[entry["key"]] = entry[field];
  }
  return fields;
}

}  // namespace ckptscope::test
