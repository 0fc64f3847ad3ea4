#pragma once

#include <QWidget>

#include "core/model/locate.h"

namespace ckptscope::ui {

class ElidedLabel;
class LinkList;

// Asks which of a folder's checkpoints to open.
class ChoicePage : public QWidget {
  Q_OBJECT

 public:
  explicit ChoicePage(QWidget* parent = nullptr);

  // Offers the last save of each series, or all saves if `everySave` is set.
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
