#pragma once

#include <QString>

namespace ckptscope {

using Qt::StringLiterals::operator""_s;

}  // namespace ckptscope
