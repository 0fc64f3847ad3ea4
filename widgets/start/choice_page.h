#pragma once

#include <QWidget>

#include "core/formats/locate.h"

namespace ckptscope::ui {

class ElidedLabel;
class LinkList;

// Asks which checkpoint of a folder is meant.
class ChoicePage : public QWidget {
  Q_OBJECT

 public:
  explicit ChoicePage(QWidget* parent = nullptr);

  // Offers the last save of each series, or with `everySave` all of them.
  void offer(const Location& location, bool everySave);

 Q_SIGNALS:
  void chosen(const ckptscope::Location& location, size_t save);
  void declined();

 private:
  Location m_location;
  std::vector<size_t> m_offered;
  ElidedLabel* m_folder;
  LinkList* m_list;
};

}  // namespace ckptscope::ui
