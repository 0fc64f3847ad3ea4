#pragma once

#include <QScrollArea>

#include "core/warmstart/notices/notices.h"

namespace ckptscope::ui {

// Lists conflicts, warnings and notes, with a button for each suggested fix.
class NoticeList : public QScrollArea {
  Q_OBJECT

 public:
  explicit NoticeList(QWidget* parent = nullptr);

  // `whenEmpty` is shown if there are no notices.
  void setNotices(const std::vector<Notice>& notices, const QString& whenEmpty);

 Q_SIGNALS:
  void remedyChosen(const ckptscope::Remedy& remedy, std::optional<size_t> item);
  void itemChosen(size_t item);

 private:
  QWidget* makeRow(const Notice& notice);
};

}  // namespace ckptscope::ui
