#include "app/gui/view_state.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "core/base/text.h"
#include "core/storage/address.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

constexpr int kViewVersion = 1;

QString shellWord(const std::string& word) {
  const auto isPlain = [](char byte) {
    return absl::ascii_isalnum(byte) ||
           std::string_view("/._-=:,+").find(byte) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return displayText(word);
  if (Printable(word) == word)
    return u'\'' + displayText(absl::StrReplaceAll(word, {{"'", "'\\''"}})) + u'\'';
  // A chat or a terminal would change control characters and bytes that are not UTF-8.
  QString escaped;
  for (const char byte : word)
    escaped += isPlain(byte) ? QString(QLatin1Char(byte))
                             : u"\\x"_s + QString::fromLatin1(QByteArray(1, byte).toHex());
  return u"$'"_s + escaped + u'\'';
}

}  // namespace

QStringList pageNames() { return {u"browse"_s, u"compare"_s, u"history"_s, u"warm-start"_s}; }

QString ViewState::commandLine() const {
  QStringList words = {u"ckptscope"_s, shellWord(path)};
  if (page != PageId::Browse) words << u"--page"_s << pageNames().at(static_cast<int>(page));
  if (!second.empty()) words << u"--with"_s << shellWord(second);
  if (!selected.empty()) words << shellWord("--select=" + selected);
  if (!tab.isEmpty()) words << u"--tab"_s << shellWord(tab.toStdString());
  if (Address(path).is_remote() || Address(second).is_remote()) words << u"--ask"_s;
  return words.join(u' ');
}

// Paths and names are stored as bytes, since they need not be UTF-8.
void ViewState::store(QSettings& settings) const {
  settings.remove(u"view"_s);
  if (path.empty()) return;
  settings.setValue(u"view/version"_s, kViewVersion);
  settings.setValue(u"view/path"_s, QByteArray::fromStdString(path));
  settings.setValue(u"view/page"_s, pageNames().at(static_cast<int>(page)));
  settings.setValue(u"view/second"_s, QByteArray::fromStdString(second));
  settings.setValue(u"view/selected"_s, QByteArray::fromStdString(selected));
  settings.setValue(u"view/tab"_s, tab);
}

std::optional<ViewState> ViewState::stored(const QSettings& settings) {
  const auto bytesOf = [&](const QString& key) {
    return settings.value(key).toByteArray().toStdString();
  };
  const qsizetype page = pageNames().indexOf(settings.value(u"view/page"_s).toString());
  if (settings.value(u"view/version"_s).toInt() != kViewVersion || page < 0) return std::nullopt;
  return ViewState{bytesOf(u"view/path"_s), static_cast<PageId>(page), bytesOf(u"view/second"_s),
                   bytesOf(u"view/selected"_s), settings.value(u"view/tab"_s).toString()};
}

}  // namespace ckptscope::ui
