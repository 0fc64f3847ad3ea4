#include "widgets/grid/long_scroller.h"

#include <algorithm>

#include <absl/numeric/int128.h>

#include <QScrollBar>

namespace ckptscope::ui {
namespace {

constexpr int64_t kLongestBar = 1 << 30;

int64_t scaled(int64_t value, int64_t from, int64_t to) {
  return from == 0 ? 0 : static_cast<int64_t>(absl::int128(value) * to / from);
}

}  // namespace

LongScroller::LongScroller(QScrollBar& bar) : m_bar(bar) {
  connect(&bar, &QScrollBar::actionTriggered, this, &LongScroller::follow);
}

void LongScroller::setRange(int64_t count, int64_t page) {
  m_count = count;
  m_page = std::max<int64_t>(page, 1);
  m_bar.setPageStep(static_cast<int>(m_page));
  m_bar.setRange(0, static_cast<int>(std::min(last(), kLongestBar)));
  scrollTo(m_first);
}

Extent LongScroller::visible() const { return {m_first, std::min(m_page + 1, m_count - m_first)}; }

void LongScroller::scrollTo(int64_t first) {
  m_first = std::clamp<int64_t>(first, 0, last());
  m_bar.setValue(barValueOf(m_first));
  Q_EMIT moved();
}

void LongScroller::ensureVisible(int64_t item) {
  scrollTo(std::clamp(m_first, item - m_page + 1, item));
}

int LongScroller::barValueOf(int64_t first) const {
  return static_cast<int>(scaled(first, last(), m_bar.maximum()));
}

void LongScroller::follow(int action) {
  switch (action) {
    case QAbstractSlider::SliderSingleStepAdd:
    case QAbstractSlider::SliderSingleStepSub:
      scrollTo(m_first + (action == QAbstractSlider::SliderSingleStepAdd ? 1 : -1));
      break;
    case QAbstractSlider::SliderPageStepAdd:
    case QAbstractSlider::SliderPageStepSub:
      scrollTo(m_first + (action == QAbstractSlider::SliderPageStepAdd ? m_page : -m_page));
      break;
    default:
      scrollTo(scaled(m_bar.sliderPosition(), m_bar.maximum(), last()));
  }
}

}  // namespace ckptscope::ui
