#pragma once

#include <string_view>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// Sets the conflict of a selected item, and clears any cast or overlap that the item does not need.
void DetectConflict(const Side& source, const Side& target, size_t item, Load& load);

absl::Status CheckVocabularyFits(const Item& origin, const Item& item,
                                 const VocabularyPtr& vocabulary, size_t axis);

// For scripts and tables: "missing".
std::string_view ConflictName(Conflict conflict);

// Whether the part of `origin` that fits could be copied into `item`.
bool CanOverlap(const Item& origin, const Item& item);

}  // namespace ckptscope
