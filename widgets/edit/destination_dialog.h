#pragma once

#include <optional>

#include <QString>

#include "core/output/writer.h"

class QWidget;

namespace ckptscope::ui {

// Asks where to write a checkpoint that is made from `original`, in which format and in how many
// shards. `stem` is the suggested path without a suffix. It does not ask about replacing.
std::optional<Destination> askForDestination(QWidget* parent, const QString& title,
                                             const Model& original,
                                             const std::filesystem::path& stem);

// Asks whether to replace the checkpoint that `refusal` names.
bool mayReplaceCheckpoint(QWidget* parent, const QString& title, const absl::Status& refusal);

// The original's address without the suffix that tells its format.
std::filesystem::path stemOf(const Model& original);

}  // namespace ckptscope::ui
