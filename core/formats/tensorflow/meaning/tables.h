#pragma once

#include "core/model/keyed_tables.h"

namespace ckptscope {

std::vector<KeyedTable> FindKeyedTables(const Checkpoint& checkpoint);

// Gives each slot among `tables` its name and, if it can, its table.
void LinkSlotTables(const Checkpoint& checkpoint, std::vector<KeyedTable>& tables);

}  // namespace ckptscope
