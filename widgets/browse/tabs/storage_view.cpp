#include "widgets/browse/tabs/storage_view.h"

#include <QFontDatabase>
#include <QPlainTextEdit>

#include "core/tensor/slice_notation.h"
#include "widgets/common/controls.h"
#include "widgets/common/text_table.h"

namespace ckptscope::ui {

StorageView::StorageView(JobRunner& runner)
    : TensorView(runner, tr("Storage")),
      m_parts(new TextTable(tr("Parts"))),
      m_snippet(new QPlainTextEdit) {
  m_snippet->setAccessibleName(tr("Java"));
  m_snippet->setReadOnly(true);
  m_snippet->setTabChangesFocus(true);
  m_snippet->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  auto* content = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(content);
  layout->addWidget(m_parts, 1);
  layout->addWidget(m_snippet, 1);
  setContent(content);
}

void StorageView::load() {
  constexpr int kMostRows = 2000;
  const Model& model = tensor().model();
  const Variable& variable = model.variable(tensor().variable());
  m_parts->setColumns({tr("Key"), tr("Shape or slice"), tr("Size")}, 2);
  int64_t parts = 0;
  for (const TensorId id : variable.tensors) {
    const TensorInfo& info = model.stored().tensor(id);
    for (const Box& slice : info.slices) {
      if (++parts > kMostRows) continue;
      const bool isWhole = slice == WholeBox(info.shape);
      m_parts->addRow(
          {displayText(info.key), isWhole ? shapeText(info.shape) : displayText(FormatBox(slice)),
           bytesText(isWhole ? info.bytes : ElementCount(slice) * WidthOf(info.dtype))});
    }
  }
  m_parts->fitColumns();
  m_snippet->setPlainText(QString::fromStdString(model.FetchCodeOf(tensor().variable())));
  m_snippet->setVisible(!m_snippet->document()->isEmpty());
  showContent();
  QString caption =
      tr("%1 under %2")
          .arg(countedText(parts, "part"), countedText(std::ssize(variable.tensors), "key"));
  if (parts > kMostRows) caption += tr("; the first %1 are listed").arg(countText(kMostRows));
  setCaption(variable.has_copies
                 ? tr("Stored twice: Python uses the first copy, and a Session uses the second.")
                 : caption);
}

}  // namespace ckptscope::ui
