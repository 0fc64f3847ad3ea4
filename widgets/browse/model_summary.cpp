#include "widgets/browse/model_summary.h"

#include <numeric>

#include <QLabel>
#include <QPainter>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

// One bar, divided in proportion.
class RoleBar : public QWidget {
 public:
  RoleBar() { setFixedHeight(fontMetrics().height() + 6); }

  void setBytes(const std::array<int64_t, kRoleCount>& bytes) {
    m_bytes = bytes;
    update();
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    const double all = std::accumulate(m_bytes.begin(), m_bytes.end(), 0.0);
    double left = 0;
    for (size_t role = 0; role < kRoleCount && all > 0; ++role) {
      const QRectF part(left, 0, width() * static_cast<double>(m_bytes.at(role)) / all, height());
      // Shades, since hues mean scopes in the treemap below.
      const QColor color = mix(palette().color(QPalette::Base), palette().color(QPalette::Text),
                               std::array{0.6, 0.42, 0.24, 0.42, 0.6, 0.12}.at(role));
      const QString title = displayText(RoleTitle(static_cast<Role>(role)));
      painter.fillRect(part, color);
      painter.setPen(inkOn(color));
      if (fontMetrics().horizontalAdvance(title) + 8 < part.width())
        painter.drawText(part, Qt::AlignCenter, title);
      left = part.right();
    }
  }

 private:
  std::array<int64_t, kRoleCount> m_bytes{};
};

ModelSummary::ModelSummary(QWidget* parent)
    : QWidget(parent), m_sentence(makeLabel()), m_bar(new RoleBar), m_shares(makeCaption()) {
  m_sentence->setObjectName(u"optimizer"_s);
  m_shares->setObjectName(u"roles"_s);
  for (QLabel* label : {m_sentence, m_shares}) {
    label->setWordWrap(true);
    letShrink(label);
  }
  auto* layout = makeFlush<QVBoxLayout>(this);
  for (QWidget* part : std::initializer_list<QWidget*>{m_sentence, m_bar, m_shares})
    layout->addWidget(part);
}

void ModelSummary::setDocument(const Document& document) {
  const Summary& summary = document.summary;
  m_sentence->setText(displayText(summary.Sentence()));
  QStringList shares;
  for (size_t role = 0; role < kRoleCount; ++role) {
    const int64_t bytes = summary.bytes_by_role.at(role);
    if (bytes > 0)
      shares << displayText(RoleTitle(static_cast<Role>(role))) + u' ' + bytesText(bytes);
  }
  m_shares->setText(shares.join(u" · "_s));
  m_bar->setBytes(summary.bytes_by_role);
  m_bar->setVisible(!shares.isEmpty());
}

}  // namespace ckptscope::ui
