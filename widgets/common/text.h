#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include <QString>
#include <QStringList>

#include "core/base/status.h"
#include "core/tensor/shape.h"

class QLabel;

namespace ckptscope::ui {

// Text from files must never be parsed as markup, so it always goes through these functions.

// Converts any bytes to one printable line.
QString displayText(std::string_view bytes);
// Like displayText, but shows an empty name as "(no name)".
QString displayName(std::string_view bytes);
// A name for the clipboard. The bytes are unchanged unless they are not valid UTF-8.
QString clipboardText(std::string_view bytes);
QString errorText(const absl::Status& status);
// Joins the first few lines, and counts the rest.
QString linesText(const std::vector<std::string>& lines);

// Qt guesses whether a tooltip is markup, so this returns markup that shows the lines literally.
QString toolTipOf(const QStringList& lines);
// Escapes ampersands, which mark a mnemonic in menus, tabs and buttons.
QString withoutMnemonics(QString text);

// Shows plain text that can be selected and copied.
QLabel* makeLabel(const QString& text = {});
// Like makeLabel, in a muted colour.
QLabel* makeCaption(const QString& text = {});
// Like makeLabel, in larger, bold type.
QLabel* makeHeading(const QString& text = {}, double scale = 1.25);
void emphasize(QLabel& label, double scale);

QString countText(int64_t count);
QString countedText(int64_t count, std::string_view noun);
QString bytesText(int64_t bytes);
QString roundedText(double value);
QString exactText(double value);
// "16×8", or "scalar".
QString shapeText(const Shape& shape);
// "7" or "7–12".
QString extentText(Extent extent);

std::filesystem::path toPath(const QString& path);
QString fromPath(const std::filesystem::path& path);

}  // namespace ckptscope::ui
