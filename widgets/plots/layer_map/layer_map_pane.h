#pragma once

#include <QWidget>

#include "widgets/plots/layer_map/layer_map.h"

class QLabel;
class QScrollArea;

namespace ckptscope::ui {

// A layer map that scrolls, below a row with its colour bar and the page's own controls.
class LayerMapPane : public QWidget {
  Q_OBJECT

 public:
  explicit LayerMapPane(const QList<QWidget*>& controls, QWidget* parent = nullptr);

  LayerMap& map() const { return *m_map; }
  // Shows `text` instead of the map if the layout is null or has no weights.
  void showContents(LayerMap::Contents contents, const QString& text);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  LayerMap* m_map;
  QWidget* m_colorBar;
  QScrollArea* m_scroller;
  QLabel* m_absent;
};

}  // namespace ckptscope::ui
