#pragma once

#include "core/model/keyed_tables.h"

namespace ckptscope {

std::vector<KeyedTable> FindKeyedTables(const Checkpoint& checkpoint);

// Sets the slot name of each slot among `tables`, and links it to its weight table if possible.
void LinkSlotTables(const Checkpoint& checkpoint, std::vector<KeyedTable>& tables);

}  // namespace ckptscope
