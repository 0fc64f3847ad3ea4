#pragma once

#include <array>
#include <string>
#include <vector>

class QSettings;
class QString;

namespace ckptscope::ui {

// Paths and keys may be any bytes, so a list of them is stored with percent signs.
using Triple = std::array<std::string, 3>;

std::vector<Triple> readTriples(const QSettings& settings, const QString& key);
void writeTriples(QSettings& settings, const QString& key, const std::vector<Triple>& triples);

}  // namespace ckptscope::ui
