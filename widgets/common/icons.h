#pragma once

#include <cstdint>

#include <QIcon>

namespace ckptscope {
enum class Severity : std::uint8_t;
}

namespace ckptscope::ui {

enum class Tint : std::uint8_t { Text, Accent, Warning, Error };

// Returns resources/icons/`name`.svg, tinted with the theme that is current when the icon is drawn.
QIcon themedIcon(const char* name, Tint tint = Tint::Text);

QIcon iconOf(Severity severity);

}  // namespace ckptscope::ui
