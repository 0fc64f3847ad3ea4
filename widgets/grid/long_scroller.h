#pragma once

#include <cstdint>

#include <QObject>

#include "core/tensor/shape.h"

class QScrollBar;

namespace ckptscope::ui {

// Keeps a 64-bit position for a scroll bar, whose own value has only 31 bits. On a very long axis
// the bar approximates the position, but steps by wheel, key or button stay exact.
class LongScroller : public QObject {
  Q_OBJECT

 public:
  explicit LongScroller(QScrollBar& bar);

  // `page` is how many of the `count` items are fully visible.
  void setRange(int64_t count, int64_t page);
  int64_t first() const { return m_first; }
  int64_t page() const { return m_page; }
  // Includes the item that is partly visible.
  Extent visible() const;

  void scrollTo(int64_t first);
  void ensureVisible(int64_t item);

 Q_SIGNALS:
  void moved();

 private:
  int64_t last() const { return std::max<int64_t>(0, m_count - m_page); }
  int barValueOf(int64_t first) const;
  void follow(int action);

  QScrollBar& m_bar;
  int64_t m_count = 0;
  int64_t m_page = 1;
  int64_t m_first = 0;
};

}  // namespace ckptscope::ui
