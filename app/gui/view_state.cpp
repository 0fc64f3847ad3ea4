#include "app/gui/view_state.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "core/base/text.h"
#include "core/storage/address.h"
#include "widgets/common/text.h"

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
                             : u"\\x"_qs + QString::fromLatin1(QByteArray(1, byte).toHex());
  return u"$'"_qs + escaped + u'\'';
}

}  // namespace

QStringList pageNames() { return {u"browse"_qs, u"compare"_qs, u"history"_qs, u"warm-start"_qs}; }

QString ViewState::commandLine() const {
  QStringList words = {u"ckptscope"_qs, shellWord(path)};
  if (page != PageId::Browse) words << u"--page"_qs << pageNames().at(static_cast<int>(page));
  if (!second.empty()) words << u"--with"_qs << shellWord(second);
  if (!selected.empty()) words << shellWord("--select=" + selected);
  if (!tab.isEmpty()) words << u"--tab"_qs << shellWord(tab.toStdString());
  if (Address(path).is_remote() || Address(second).is_remote()) words << u"--ask"_qs;
  return words.join(u' ');
}

// Paths and names are stored as bytes, since they need not be UTF-8.
void ViewState::store(QSettings& settings) const {
  settings.remove(u"view"_qs);
  if (path.empty()) return;
  settings.setValue(u"view/version"_qs, kViewVersion);
  settings.setValue(u"view/path"_qs, QByteArray::fromStdString(path));
  settings.setValue(u"view/page"_qs, pageNames().at(static_cast<int>(page)));
  settings.setValue(u"view/second"_qs, QByteArray::fromStdString(second));
  settings.setValue(u"view/selected"_qs, QByteArray::fromStdString(selected));
  settings.setValue(u"view/tab"_qs, tab);
}

std::optional<ViewState> ViewState::stored(const QSettings& settings) {
  const auto bytesOf = [&](const QString& key) {
    return settings.value(key).toByteArray().toStdString();
  };
  const qsizetype page = pageNames().indexOf(settings.value(u"view/page"_qs).toString());
  if (settings.value(u"view/version"_qs).toInt() != kViewVersion || page < 0) return std::nullopt;
  return ViewState{bytesOf(u"view/path"_qs), static_cast<PageId>(page), bytesOf(u"view/second"_qs),
                   bytesOf(u"view/selected"_qs), settings.value(u"view/tab"_qs).toString()};
}

}  // namespace ckptscope::ui
