#pragma once

#include <map>

#include "core/model/meaning.h"
#include "core/model/save.h"

namespace ckptscope {

// The user's corrections of guessed ties: for each run, from a slot's key to its weight's key. An
// empty key unties the slot. They hold for every model that the process opens afterwards.
using TieCorrections = std::map<std::string, std::map<std::string, std::string>>;

// These are thread-safe.
TieCorrections CurrentTieCorrections();
void UseTieCorrections(TieCorrections corrections);
void ApplyTieCorrections(const Save& save, const Checkpoint& checkpoint,
                         std::span<Meaning> meanings);

}  // namespace ckptscope
