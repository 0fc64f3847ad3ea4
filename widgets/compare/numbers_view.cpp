#include "widgets/compare/numbers_view.h"

#include <ranges>

#include <QHeaderView>

#include "widgets/common/text.h"
#include "widgets/common/text_table.h"

namespace ckptscope::ui {

NumbersView::NumbersView(JobRunner& runner, const PairRef& selected)
    : ScopeView(runner, tr("Numbers"), selected), m_table(new TextTable(title())) {
  m_table->setTextElideMode(Qt::ElideMiddle);
  setContent(m_table);
}

bool NumbersView::supports(const TensorRef& /*tensor*/) const {
  return selected().node == NameTree::kRoot && !selected().comparison().changed_values().empty();
}

void NumbersView::load() {
  constexpr size_t kMostRows = 1000;
  const std::vector<ChangedValue>& values = selected().comparison().changed_values();
  m_table->setColumns({tr("Key"), tr("A"), tr("B")}, 1);
  for (const auto& [a, b] : values | std::views::take(kMostRows))
    m_table->addRow({displayText(a.key), displayText(ShortTextOf(a)), displayText(ShortTextOf(b))});
  m_table->fitColumns();
  m_table->header()->setStretchLastSection(false);
  m_table->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  setCaption(values.size() > kMostRows
                 ? tr("These are the first %1 that differ.").arg(countText(kMostRows))
                 : tr("Only those that differ are listed."));
  showContent();
}

}  // namespace ckptscope::ui
