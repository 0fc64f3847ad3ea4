#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/warmstart/notices/notices.h"
#include "tests/support/files.h"

namespace ckptscope::test {

// In the fixtures: the trained source, or a fresh target such as "head5".
fs::path TrainedSource();
fs::path FreshTarget(const std::string& name);

// Opens the plan's files.
Mapping Resolved(const Plan& plan);
Plan Pasted(const std::string& text, const fs::path& source, const fs::path& target = {},
            Api api = Api::kWarmStart);

// From the target's keys to the source's.
std::map<std::string, std::string> LoadedKeys(const Mapping& mapping);
// The message of each kind of notice.
std::map<std::string, std::string> NoticesByKind(const Plan& plan);
// As a click on it would.
void ApplyRemedy(Plan& plan, const std::string& title);

}  // namespace ckptscope::test
