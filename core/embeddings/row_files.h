#pragma once

#include <filesystem>

#include "core/embeddings/row_map.h"
#include "core/embeddings/row_table.h"

namespace ckptscope {

// Writes these rows of the table, in this order, with all its columns.
absl::Status WriteRowsCsv(const RowTable& table, std::span<const int64_t> rows,
                          const std::filesystem::path& path, const Work& work = {});

// Fails if WriteMap would refuse the path, so that no map is computed in vain.
absl::Status CheckMapPath(const RowSet& set, const std::filesystem::path& path);
// Writes the places of side A as a matrix of two columns. The path's suffix gives the format.
absl::Status WriteMap(const RowSet& set, const RowMap& map, const std::filesystem::path& path,
                      const Work& work = {});

}  // namespace ckptscope
