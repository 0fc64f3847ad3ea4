#include "widgets/browse/tabs/row_map_view.h"

#include <QHBoxLayout>

#include "widgets/embeddings/row_explorer.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {

RowMapView::RowMapView(Session& session)
    : TensorView(session.runner(), tr("Map")), m_explorer(new RowExplorer(session, this)) {
  for (QWidget* control : m_explorer->controls()) controls().addWidget(control);
  setContent(m_explorer);
  hideCaption();
  connect(m_explorer, &RowExplorer::idActivated, this, &RowMapView::idActivated);
}

bool RowMapView::supports(const TensorRef& tensor) const {
  return Rows::CanView(tensor.model(), tensor.variable());
}

void RowMapView::load() {
  loadWith(
      [](const TensorRef& from, const Work&) -> absl::StatusOr<RowSetPtr> {
        return std::make_shared<const RowSet>(
            RowSet::Of(from.document->model, from.variable(), RowExplorer::kMostRows));
      },
      [this](RowSetPtr set) { m_explorer->setRows(std::move(set)); });
}

void RowMapView::unload() { m_explorer->setRows(nullptr); }

}  // namespace ckptscope::ui
