#include "widgets/session/settings_triples.h"

#include <QSettings>

namespace ckptscope::ui {

std::vector<Triple> readTriples(const QSettings& settings, const QString& key) {
  const QStringList items = settings.value(key).toStringList();
  const auto at = [&](qsizetype i) {
    return QByteArray::fromPercentEncoding(items[i].toLatin1()).toStdString();
  };
  std::vector<Triple> triples;
  for (qsizetype i = 0; i + 2 < items.size(); i += 3)
    triples.push_back({at(i), at(i + 1), at(i + 2)});
  return triples;
}

void writeTriples(QSettings& settings, const QString& key, const std::vector<Triple>& triples) {
  QStringList items;
  for (const Triple& triple : triples) {
    for (const std::string& bytes : triple)
      items << QString::fromLatin1(QByteArray::fromStdString(bytes).toPercentEncoding("/"));
  }
  items.isEmpty() ? settings.remove(key) : settings.setValue(key, items);
}

}  // namespace ckptscope::ui
