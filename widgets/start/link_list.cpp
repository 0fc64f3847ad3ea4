#include "widgets/start/link_list.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {
namespace {

constexpr int kDetailRole = Qt::UserRole;

class LinkDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    const QPalette& palette = option.palette;
    if (option.state.testAnyFlags(QStyle::State_MouseOver | QStyle::State_HasFocus)) {
      painter->fillRect(option.rect, mix(palette.color(QPalette::Base),
                                         palette.color(QPalette::Highlight), 0.14));
    }
    const QFontMetrics& metrics = option.fontMetrics;
    const QRect room = option.rect.adjusted(12, metrics.height() / 2, -12, -metrics.height() / 2);
    const auto drawLine = [&](int role, QPalette::ColorRole color, Qt::Alignment place) {
      painter->setPen(palette.color(color));
      painter->drawText(
          room, static_cast<int>(place),
          metrics.elidedText(index.data(role).toString(), Qt::ElideMiddle, room.width()));
    };
    drawLine(Qt::DisplayRole, QPalette::Link, Qt::AlignTop);
    drawLine(kDetailRole, QPalette::PlaceholderText, Qt::AlignBottom);
  }

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
    return {0, (3 * option.fontMetrics.height()) + 3};
  }
};

}  // namespace

LinkList::LinkList(const QString& name, QWidget* parent) : QListWidget(parent) {
  setAccessibleName(name);
  setItemDelegate(new LinkDelegate(this));
  setUniformItemSizes(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setAttribute(Qt::WA_Hover);
  viewport()->setCursor(Qt::PointingHandCursor);
  connect(this, &QListWidget::clicked, this,
          [this](const QModelIndex& index) { Q_EMIT chosen(index.row()); });
}

void LinkList::addLink(const QString& title, const QString& detail) {
  auto* item = new QListWidgetItem(title, this);
  item->setData(kDetailRole, detail);
  item->setToolTip(toolTipOf({title, detail}));
}

void LinkList::keyPressEvent(QKeyEvent* event) {
  if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) && currentRow() >= 0) {
    Q_EMIT chosen(currentRow());
  } else {
    QListWidget::keyPressEvent(event);
  }
}

}  // namespace ckptscope::ui
