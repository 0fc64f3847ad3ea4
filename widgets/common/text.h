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

// Text from files is never markup. It reaches the screen only through these.

// Any bytes as one printable line.
QString displayText(std::string_view bytes);
// Like displayText, but an empty name is shown as such.
QString displayName(std::string_view bytes);
// A name to be pasted elsewhere: unchanged, unless it is not UTF-8.
QString clipboardText(std::string_view bytes);
QString errorText(const absl::Status& status);
// The first few, a line each.
QString linesText(const std::vector<std::string>& lines);

// Qt guesses whether a tooltip is markup, so this makes markup that shows the lines as they are.
QString toolTipOf(const QStringList& lines);
// For menus, tabs and buttons, where an ampersand would mark a shortcut.
QString withoutMnemonics(QString text);

// Shows plain text that can be selected and copied.
QLabel* makeLabel(const QString& text = {});
// The same in a quieter colour.
QLabel* makeCaption(const QString& text = {});
// The same in larger, bold type.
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
