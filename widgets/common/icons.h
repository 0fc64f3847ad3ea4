#pragma once

#include <cstdint>

#include <QIcon>

namespace ckptscope::ui {

enum class Tint : std::uint8_t { Text, Accent, Warning, Error };

// resources/icons/`name`.svg, in the colours of whichever theme is current when it is drawn.
QIcon themedIcon(const char* name, Tint tint = Tint::Text);

}  // namespace ckptscope::ui
