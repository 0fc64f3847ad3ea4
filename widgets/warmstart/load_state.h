#pragma once

#include <array>
#include <cstdint>

#include <QColor>
#include <QString>

#include "core/warmstart/plan/mapping.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

// What happens to a variable of the target, as the bands, the map and the bar show it.
enum class LoadState : std::uint8_t { Loaded, Transformed, Guessed, Conflict, Fresh };
constexpr std::array kLoadStates = {LoadState::Loaded, LoadState::Transformed, LoadState::Guessed,
                                    LoadState::Conflict, LoadState::Fresh};

LoadState stateOfLoad(const Load& load);
QColor colorOfState(LoadState state, const Colors& colors);
// It repeats the colour's meaning, for those who cannot tell the colours apart.
QString signOfState(LoadState state);
QString titleOfState(LoadState state);

}  // namespace ckptscope::ui
