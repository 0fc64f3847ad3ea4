#pragma once

#include <span>

#include "core/warmstart/notices/notices.h"

namespace ckptscope {

// The parts of NoticesOf.

void AddCheckpointNotices(const Mapping& mapping, std::vector<Notice>& notices);
void AddSourceNotices(const Mapping& mapping, std::vector<Notice>& notices);
void AddMatchNotices(const Mapping& mapping, std::vector<Notice>& notices);
void AddStatisticsNotice(const Mapping& mapping, std::vector<Notice>& notices);
void AddOptimizerNotices(const Mapping& mapping, std::vector<Notice>& notices);
absl::Status AddTableNotices(const Mapping& mapping, const Work& work,
                             std::vector<Notice>& notices);

Remedy AddRules(std::string title, std::vector<Rule> rules);
Remedy SetOptimizer(Plan::Carry carry);
Remedy SetStep(Plan::Carry carry);

// "a, b and 5 more".
std::string ListItems(const Inventory& side, std::span<const size_t> items);

}  // namespace ckptscope
