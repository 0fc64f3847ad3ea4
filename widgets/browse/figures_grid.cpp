#include "widgets/browse/figures_grid.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>

#include "core/base/numbers.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

struct Entry {
  QString title;
  QString rounded;
  QString exact;
  QString remark;
};

std::string shortCount(int64_t count) {
  return count < 10'000'000 ? FormatCount(count) : FormatCompactCount(count);
}

std::vector<Entry> entriesOf(const Statistics& statistics, DType dtype) {
  const std::optional<Figures>& figures = statistics.figures;
  const auto figure = [&](const char* title, double Figures::* member) {
    if (!figures) return Entry{FiguresGrid::tr(title)};
    return Entry{FiguresGrid::tr(title), roundedText(*figures.*member),
                 exactText(*figures.*member)};
  };
  const auto quantile = [&](const char* title, double Figures::* member) {
    Entry entry = figure(title, member);
    if (figures && !figures->has_exact_quantiles)
      entry.remark = FiguresGrid::tr("An estimate, within 1% of p99 − p1");
    return entry;
  };
  const auto bound = [&](const char* title, auto format) {
    const QString exact = displayText((statistics.*format)(dtype, Precision::kExact));
    Entry entry = figure(title, format == &Statistics::FormatMin ? &Figures::min : &Figures::max);
    if (statistics.integers && exact.size() <= 10) entry.rounded = exact;
    entry.exact = exact;
    return entry;
  };
  const auto count = [](const char* title, int64_t number, const std::string& rounded) {
    return Entry{FiguresGrid::tr(title), displayText(rounded), QString::number(number)};
  };
  return {bound("Min", &Statistics::FormatMin),
          quantile("p1", &Figures::p1),
          quantile("Median", &Figures::p50),
          quantile("p99", &Figures::p99),
          bound("Max", &Statistics::FormatMax),
          figure("Mean", &Figures::mean),
          figure("Std", &Figures::std),
          figure("L2 norm", &Figures::l2),
          count("Count", statistics.count, shortCount(statistics.count)),
          count("Zeros", statistics.zeros, FormatShare(statistics.zeros, statistics.count)),
          count("NaN", statistics.nan, shortCount(statistics.nan)),
          count("Infinite", statistics.inf, shortCount(statistics.inf))};
}

}  // namespace

FiguresGrid::FiguresGrid(QWidget* parent) : QWidget(parent) {
  constexpr int kPerRow = 6;
  auto* layout = makeFlush<QGridLayout>(this);
  layout->setVerticalSpacing(0);
  layout->setRowMinimumHeight(2, fontMetrics().height() / 2);
  for (const Entry& entry : entriesOf({}, DType::kInvalid)) {
    const int row = 3 * (static_cast<int>(m_values.size()) / kPerRow);
    const int column = static_cast<int>(m_values.size()) % kPerRow;
    QLabel* value = m_values.emplace_back(makeHeading({}, 1));
    value->setAccessibleName(entry.title);
    layout->addWidget(makeCaption(entry.title), row, column);
    layout->addWidget(value, row + 1, column);
    layout->setColumnStretch(column, 1);
  }
  for (QLabel* label : findChildren<QLabel*>()) {
    letShrink(label);
    label->setContextMenuPolicy(Qt::NoContextMenu);
  }
  addAction(themedIcon("copy"), tr("Copy Statistics"), this, &FiguresGrid::copyAll);
  setContextMenuPolicy(Qt::ActionsContextMenu);
}

void FiguresGrid::setStatistics(const Statistics* statistics, DType dtype) {
  const std::vector<Entry> entries =
      entriesOf(statistics != nullptr ? *statistics : Statistics{}, dtype);
  m_exactLines.clear();
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    const bool isKnown = statistics != nullptr && !entry.exact.isEmpty();
    const QString placeholder = statistics == nullptr ? u"…"_s : u"–"_s;
    m_values[i]->setText(isKnown ? entry.rounded : placeholder);
    m_values[i]->setToolTip(isKnown ? (entry.exact + u'\n' + entry.remark).trimmed() : QString());
    if (isKnown) m_exactLines << entry.title + u'\t' + entry.exact;
  }
}

void FiguresGrid::copyAll() const {
  QGuiApplication::clipboard()->setText(m_exactLines.join(u'\n'));
}

}  // namespace ckptscope::ui
